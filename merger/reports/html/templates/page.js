"use strict";
document.documentElement.classList.add("scripted");

const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

/* A button that is really disabled would drop the keyboard's focus. */
const enable = (button, enabled) => button.setAttribute("aria-disabled", !enabled);


let walk = null; /* the list whose steps are marked in the source, their links, and the present one */

function reveal(target) {
  for (let at = target; at; at = at.parentElement) if (at.tagName === "DETAILS") at.open = true;
}

function endWalk() {
  for (const line of all(".line[data-step]")) {
    delete line.dataset.step;
    line.classList.remove("current");
  }
  one("#walk").hidden = true;
  walk = null;
}

function walkTo(list, index) {
  const steps = all("a", list);
  if (!steps[index]) return;
  endWalk();
  walk = { list, steps, index };
  for (const step of [...steps, steps[index]]) one(step.hash).dataset.step = step.dataset.step;
  const line = one(steps[index].hash);
  line.classList.add("current");
  reveal(line);
  line.scrollIntoView({ block: "center" });
  one("#walk").hidden = false;
  one("#walk-place").textContent = `Step ${steps[index].dataset.step} of ${list.children.length}`;
  one("#walk-words").replaceChildren(one(".words", steps[index].parentElement).cloneNode(true));
  enable(one("#walk-previous"), index > 0);
  enable(one("#walk-next"), index + 1 < steps.length);
}

const step = (by) => walkTo(walk.list, walk.index + by);

function leaveWalk() {
  const link = walk.steps[walk.index];
  endWalk();
  reveal(link);
  link.focus();
}

async function copy(button) {
  const text = button.previousElementSibling;
  getSelection().selectAllChildren(text);
  try {
    await navigator.clipboard.writeText(text.textContent);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Selected";
  }
  button.addEventListener("blur", () => (button.textContent = "Copy"), { once: true });
}

addEventListener("click", (event) => {
  const control = event.target.closest("a, button");
  if (!control || event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (control.matches(".path a")) {
    const list = control.closest(".path");
    /* After the browser has followed the link, so that Back leads to the finding. */
    setTimeout(() => {
      walkTo(list, all("a", list).indexOf(control));
      one("#walk-next").focus();
    });
  } else if (control.matches("a")) reveal(one(control.getAttribute("href")));
  else if (control.matches(".copy")) copy(control);
  else if (control.id === "walk-previous") step(-1);
  else if (control.id === "walk-next") step(1);
  else if (control.id === "walk-end") leaveWalk();
});

addEventListener("keydown", (event) => {
  if (!walk || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const action = { ArrowLeft: () => step(-1), ArrowRight: () => step(1), Escape: leaveWalk }[event.key];
  if (action) {
    event.preventDefault();
    action();
  }
});

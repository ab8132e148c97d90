"""Fills a template. Whatever it is given stays text, and only the page's own code may run."""

from __future__ import annotations

import base64
import hashlib
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from merger.findings.safe import printable, shell_word
from merger.reports.terminal.layout import counted, figure

FORMAT = 1


def render(name: str, more_style: str = "", **values: object) -> str:
    """`name` is that of a template, with its style sheet and its script."""
    style, script = (_asset(f"page.{kind}") + _asset(f"{name}.{kind}") for kind in ("css", "js"))
    style += more_style
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    template = _environment().get_template(f"{name}.html")
    return template.render(
        values, format=FORMAT, policy=Markup(policy), style=Markup(style), script=Markup(script)
    )


def share(part: float, whole: float) -> str:
    """Rounded down, so that nothing short of a mark seems to reach it."""
    return f"{1000 * part // whole / 10 if whole else 0:g}%"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("merger.reports.html"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(counted=counted, number="{:,}".format, shell_word=shell_word)
    environment.globals.update(share=share, figure=figure)
    return environment


def _visible(value: object) -> object:
    """Escaping leaves control and direction-changing characters, which can disguise text."""
    return printable(value) if type(value) is str and not value.isprintable() else value


def _asset(name: str) -> str:
    return (files("merger.reports.html") / "templates" / name).read_text(encoding="utf-8")


def _digest(code: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()}'"

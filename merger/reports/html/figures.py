"""Puts matplotlib's SVG into a page, which allows no `style` attribute and has two themes."""

from __future__ import annotations

from xml.etree import ElementTree

from markupsafe import Markup

_LINK = "{http://www.w3.org/1999/xlink}href"
_THEMED = {"#ffffff": "var(--paper)", "#000000": "var(--muted)", "#e6e6e6": "var(--rule)"}


class Figures:
    """Styles become classes, which `style` defines for all figures so far."""

    def __init__(self) -> None:
        self._classes: dict[str, str] = {}

    def inline(self, name: str, svg: bytes) -> Markup:
        root = ElementTree.fromstring(svg)
        for element in list(root.iter()):
            element.tag = element.tag.rpartition("}")[2]
            element[:] = [each for each in element if not each.tag.endswith(("metadata", "style"))]
            self._restate(element.attrib, name)
        root.attrib = {"viewBox": root.attrib["viewBox"], "aria-hidden": "true"}
        return Markup(ElementTree.tostring(root, encoding="unicode"))

    @property
    def style(self) -> str:
        return "".join(f".{name} {{ {style} }}\n" for style, name in self._classes.items())

    def _restate(self, attributes: dict[str, str], prefix: str) -> None:
        """Each figure numbers its parts from 1, so its ids get a prefix."""
        if _LINK in attributes:
            attributes["href"] = attributes.pop(_LINK).replace("#", f"#{prefix}-")
        if "id" in attributes:
            attributes["id"] = f"{prefix}-{attributes['id']}"
        for key in attributes.keys() & {"clip-path", "style"}:
            attributes[key] = attributes[key].replace("url(#", f"url(#{prefix}-")
        if style := attributes.pop("style", ""):
            for colour, variable in _THEMED.items():
                style = style.replace(colour, variable)
            attributes["class"] = self._classes.setdefault(style, f"g{len(self._classes)}")

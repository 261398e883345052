"""HTML and SVG as a tree, so that whatever comes from the user is written as text."""

from collections.abc import Iterable
from typing import Any
from xml.etree.ElementTree import Element, tostring


def tag(name: str, /, *children: Any, **attributes: Any) -> Element:
    """Return an element such as "p" or "p.note", with text, elements or lists of them inside.

    >>> to_html(tag("p.note", "1 < 2", [tag("br")], title='"'))
    '<p title="&quot;" class="note">1 &lt; 2<br></p>'
    """
    name, *classes = name.split(".")
    element = Element(name, {key.replace("_", "-"): str(one) for key, one in attributes.items()})
    if classes:
        element.set("class", " ".join(classes))
    _append(element, children)
    return element


def to_html(element: Element) -> str:
    """Return the markup of an element."""
    return tostring(element, "unicode", method="html")


def _append(element: Element, children: Iterable[Any]) -> None:
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif isinstance(child, str) and len(element):
            element[-1].tail = (element[-1].tail or "") + child
        elif isinstance(child, str):
            element.text = (element.text or "") + child
        elif child is not None:
            _append(element, child)

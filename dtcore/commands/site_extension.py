"""The site's Sphinx extension: terms to search for, exercise numbers and links to Binder."""

import re
from typing import Any

from docutils import nodes
from sphinx import addnodes


def _index_bold_terms(app: Any, tree: Any) -> None:
    """A chapter sets a term in bold where it defines it, and a search should lead there."""
    page = app.env.docname
    for section in tree.findall(nodes.section) if page.startswith("notebooks/") else []:
        own = [child for child in section if not isinstance(child, nodes.section)]
        bold = [node.astext() for child in own for node in child.findall(nodes.strong)]
        terms = [re.sub(r"[-\s]+", " ", text) for text in bold if re.fullmatch(r"[-\w\s]+", text)]
        entries = [("single", term, section["ids"][0], "main", None) for term in terms]
        section.append(addnodes.index(entries=entries))


def _count_exercises_by_page(app: Any, _: Any) -> None:
    """Chapters have no numbers, so Sphinx would count on through the whole book."""
    for numbers in app.env.toc_fignumbers.values():
        labels = numbers.get("exercise", {})
        labels |= {label: (count,) for count, label in enumerate(labels, 1)}


def _launch_the_lab_copy(app: Any, page: str, template: str, context: Any, tree: Any) -> None:
    for group in context.get("header_buttons", []):
        for button in group.get("buttons", []):
            if button.get("text") == "Binder":
                url = re.sub(r"tree/notebooks/\d+-", "tree/lab/", button["url"])
                button["url"] = url.replace("tree/book/index", "tree/lab/0-contents")


def setup(app: Any) -> dict[str, bool]:
    app.connect("doctree-read", _index_bold_terms)
    app.connect("write-started", _count_exercises_by_page)
    app.connect("html-page-context", _launch_the_lab_copy, priority=900)
    return {"parallel_read_safe": True}

"""A chapter or page in the Markdown that JupyterLab shows, with its solutions folded.

jupyterlab-myst would not do: it reads no bibliography, and folds no solution that spans cells.
"""

import re
from collections.abc import Callable
from copy import deepcopy
from itertools import count
from textwrap import dedent
from typing import Any

from pybtex.database import Entry, parse_file
from pybtex.richtext import Text
from pybtex.style.formatting.plain import Style

from dtcore.commands.chapters import book_folder

FENCE = re.compile(
    r"^ *(?P<fence>`{3,}|:{3,})(?:\{(?P<name>[\w:-]+)\})? *(?P<title>[^\n]*)\n"
    r"(?P<options>(?: *:[\w-]+:[^\n]*\n)*)(?P<body>.*?)^ *(?P=fence) *$",
    re.MULTILINE | re.DOTALL,
)
ROLE = re.compile(r"(?<!`)\{([\w:]+)\}`([^`]+)`")
LINK = re.compile(r"\[([^\[\]]+)\]\((?!\w+:)([^)\s#]+\.(?:ipynb|md)|(?=#))(?:#[^)\s]*)?\)")
NEW_CELL, SOLUTION, SOLVED = "\0", "#### Solution", "### Continued"
BOX = 'style="border-left: 4px solid steelblue; padding: 0.5em 1em; margin: 1em 0"'
HIDDEN = {"hide-input", "remove-input", "hide-cell", "remove-cell"}
Link = Callable[[str], str | None]


def relinked(text: str, link: Link = lambda _: None) -> str:
    """Give links to the book's pages the address ``link(target)``, or make them plain text."""
    return LINK.sub(lambda m: f"[{m[1]}]({new})" if (new := link(m[2])) else m[1], text)


def plain_notebook(notebook: dict[str, Any], link: Link = lambda _: None) -> dict[str, Any]:
    """``notebook`` without MyST's directives and roles. ``link`` is as in `relinked`."""
    markup, cells = _Markup(), []
    for cell in deepcopy(notebook["cells"]):
        source = "".join(cell["source"])
        if cell["cell_type"] == "markdown":
            text = relinked(ROLE.sub(markup.role, FENCE.sub(markup.directive, source)), link)
            cells += [markdown_cell(part) for part in text.split(NEW_CELL) if part.strip()]
        else:
            if HIDDEN & set(cell["metadata"].get("tags", [])):
                cell["metadata"]["jupyter"] = {"source_hidden": True}
            cells.append(cell | {"source": relinked(source, link)})
    if markup.cited:
        entries = Style().format_entries(markup.cited.values())
        items = [f"- {entry.text.render_as('markdown')}" for entry in entries]
        cells.append(markdown_cell("\n".join(["## References", *items])))
    # A folded heading hides every cell up to the next heading, so one must end each solution.
    ends = [n["cell_type"] == "markdown" and n["source"].startswith("#") for n in cells[1:]]
    cells = [c for c, end in zip(cells, [*ends, True]) if not (c["source"] == SOLVED and end)]
    cells = [cell | {"id": f"cell-{number}"} for number, cell in enumerate(cells)]
    return notebook | {"cells": cells, "nbformat": 4, "nbformat_minor": 5}


def markdown_cell(text: str) -> dict[str, Any]:
    """A cell of text, which starts folded if it heads a solution."""
    folded = {"jp-MarkdownHeadingCollapsed": True} if text == SOLUTION else {}
    return {"cell_type": "markdown", "metadata": folded, "source": text.strip()}


class _Markup:
    """Rewrites one notebook's markup, counting its exercises and noting what it cites."""

    def __init__(self) -> None:
        self.exercises = count(1)
        self.library = parse_file(book_folder() / "book/references.bib").entries
        self.cited: dict[str, Entry] = {}

    def directive(self, found: re.Match[str]) -> str:
        name, title, body = found["name"], found["title"], dedent(found["body"])
        if not name:
            return found[0]
        if name in ("code", "code-block"):
            return f"```{title}\n{body}```"
        if name == "math":
            return f"$$\n{body.strip()}\n$$"
        body = FENCE.sub(self.directive, body)
        if name in ("exercise", "exercise-start"):
            heading = f"### Exercise {next(self.exercises)}" + f" ({title})" * bool(title)
            return f"{NEW_CELL}{heading}\n\n{body}"
        if name.startswith("solution"):
            start = f"{NEW_CELL}{SOLUTION}{NEW_CELL}" * (name != "solution-end")
            return start + body + f"{NEW_CELL}{SOLVED}{NEW_CELL}" * (name != "solution-start")
        if name == "exercise-end":
            return ""
        title = title or name.capitalize()
        if name == "dropdown" or "dropdown" in found["options"]:
            summary = f'<summary style="cursor: pointer"><b>{title}</b></summary>'
            return f"<details {BOX}>{summary}\n\n{body}\n</details>"
        return f"<div {BOX}>\n\n**{title}**\n\n{body}\n</div>"

    def role(self, found: re.Match[str]) -> str:
        name, content = found.groups()
        if not name.startswith("cite"):
            return f"${content}$" if name == "math" else content.partition(" <")[0]
        return f"[{'; '.join(self._citation(key.strip()) for key in content.split(','))}]"

    def _citation(self, key: str) -> str:
        if key not in self.library:
            return key
        entry = self.cited[key] = self.library[key]
        people = entry.persons.get("author") or entry.persons["editor"]
        names = [str(Text.from_latex(" ".join(p.prelast_names + p.last_names))) for p in people]
        who = f"{names[0]} et al." if len(names) > 2 else " and ".join(names)
        return f"{who}, {entry.fields['year']}"

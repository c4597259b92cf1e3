"""Reading a submitted notebook's cells, and the names that their code defines."""

import ast
import json
import re
import warnings
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import nbformat
from nbformat import NotebookNode
from nbgrader.utils import compute_checksum, is_solution

# In Markdown's ![](attachment:NAME), [label]: attachment:NAME, or HTML's src="attachment:NAME".
ATTACHMENT = re.compile(r"""(?:(?<=[(<"'=])|(?<=\]: ))attachment:([^)>"'\n]*[^)>"'\s])""")
LOST_PICTURE = "picture-not-handed-in"


@dataclass(frozen=True)
class Cell:
    """All that is taken from a submitted cell. Outputs and metadata, sound or not, are ignored."""

    kind: str
    source: str
    name: str | None = None  # its nbgrader id
    place: int | None = None  # which of the handout's cells it is, unless it is new or a copy


def grade_id(cell: NotebookNode) -> str | None:
    return cell.get("metadata", {}).get("nbgrader", {}).get("grade_id")


def read_cells(path: Path, handout: NotebookNode) -> list[Cell]:
    """The cells of the notebook at ``path``, each matched to its cell in ``handout``."""
    try:
        found = json.loads(path.read_bytes())["cells"]
        # Text that is moved to another cell leaves its pictures behind.
        pictures = {
            name: data for cell in found for name, data in (cell.get("attachments") or {}).items()
        }
        return [_read_cell(cell, handout, pictures) for cell in found]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError("it is damaged, or is not a notebook") from error


def _read_cell(cell: Any, handout: NotebookNode, pictures: dict[str, Any]) -> Cell:
    source = "".join(cell["source"])
    # Some editors drop nbgrader's metadata, and some the cells' own ids too.
    ids = [stock.get("id", "") for stock in handout.cells]
    texts = [None if is_solution(stock) else stock.source or None for stock in handout.cells]
    place = None
    if cell.get("id") in ids:
        place = ids.index(cell["id"])
    elif texts.count(source) == 1:
        place = texts.index(source)
    stock = {name: stock for stock in handout.cells if (name := grade_id(stock))}
    name = grade_id(cell) or (None if place is None else grade_id(handout.cells[place]))
    if name not in stock:
        name = None
    elif _untouched(cell, source):
        source = stock[name].source  # The instructor may have corrected it since.
    # Formgrader and the feedback would not show a raw cell.
    kind = "code" if cell["cell_type"] == "code" else "markdown"
    if (stock[name].cell_type if name else kind) == "markdown":
        source = _embed(source, pictures | (cell.get("attachments") or {}))
    return Cell(kind, source.encode(errors="replace").decode(), name, place)


def _untouched(cell: Any, source: str) -> bool:
    with suppress(LookupError, TypeError, ValueError, AttributeError):
        node = nbformat.from_dict(cell | {"source": source})
        return compute_checksum(node) == node.metadata.nbgrader.checksum
    return False


def _embed(text: str, pictures: dict[str, Any]) -> str:
    """Put pasted pictures in the text itself. One link to a lost picture would fail a page."""

    def address(link: re.Match[str]) -> str:
        for kind, data in (pictures.get(link[1]) or pictures.get(unquote(link[1]), {})).items():
            return f"data:{kind};base64,{''.join(''.join(data).split())}"
        return LOST_PICTURE

    return ATTACHMENT.sub(address, text)


def statements(source: str) -> list[ast.stmt]:
    """The top-level statements of a code cell, without magics. Invalid code has none."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(re.sub(r"(?m)^[%!].*", "", source)).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []


def bound_names(node: ast.AST) -> set[str]:
    """The names to which a top-level statement gives a value."""
    match node:
        case ast.FunctionDef() | ast.ClassDef():
            return {node.name}
        case ast.alias():
            return {node.asname or node.name.partition(".")[0]}
        case ast.Name(ctx=ast.Store()):
            return {node.id}
        case ast.expr() if not isinstance(node, ast.Tuple | ast.List | ast.Starred):
            return set()
    return {name for child in ast.iter_child_nodes(node) for name in bound_names(child)}


def definitions(source: str) -> dict[str, ast.stmt]:
    """Each name that a code cell defines, and the last statement that does so."""
    return {name: node for node in statements(source) for name in sorted(bound_names(node))}

"""What `dtcore run` leaves: the executed notebook, and a one-chapter site that opens on results."""

import os
import shutil
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any

import nbformat
from nbformat.sign import NotebookNotary

from dtcore.atomic import scratch_folder
from dtcore.commands import site
from dtcore.commands.chapters import FILE_PARAMETERS
from dtcore.commands.execution import recorded, save_json
from dtcore.commands.generated_pages import verdict_table
from dtcore.commands.plain_notebook import markdown_cell, plain_notebook, relinked
from dtcore.display.results import table_html


def write_notebook(notebook: dict[str, Any], target: Path) -> None:
    """Save a run for JupyterLab, with the paths of the reader's files relative to it."""
    paths = {}
    for name, path in _files(notebook).items():
        with suppress(ValueError):  # on Windows, no relative path leads to another drive
            paths[name] = os.path.relpath(path, target.parent.resolve())
    save_json(target, plain_notebook(_with_parameters(notebook, paths)))
    # Jupyter disables the sliders of a notebook unless it knows that this user ran it.
    with suppress(OSError):
        NotebookNotary().sign(nbformat.read(target, as_version=4))


def write_report(notebook: dict[str, Any], report: Path) -> None:
    """A book of one chapter, in which links to the other pages become plain text."""
    names = {name: Path(path).name for name, path in _files(notebook).items()}
    notebook = _with_parameters(notebook, names)
    cells = [
        markdown_cell(relinked("".join(cell["source"])))
        if cell["cell_type"] == "markdown"
        else cell
        for cell in notebook["cells"]
    ]
    if cells[0]["cell_type"] == "markdown":
        title, _, introduction = cells[0]["source"].partition("\n")
        cells[:1] = [
            markdown_cell(f"{title}\n## Results"),
            _results(notebook),
            markdown_cell(f"## Introduction\n{introduction}"),
        ]
    files = {
        **site.pages("book/_static/*"),
        **site.pages("book/*.bib"),
        "references.md": b"# References\n\n```{bibliography}\n```\n",
        "index.ipynb": site.for_reading(notebook | {"cells": cells}),
        "_toc.yml": b"format: jb-book\nroot: index\nchapters:\n- file: references\n",
    }
    config = site.settings(links=False)
    config["sphinx"]["config"]["suppress_warnings"] = ["myst.xref_missing"]
    with scratch_folder(report) as scratch:
        html = site.render(files, config, "_toc.yml", scratch)
        site.offer_download(notebook, html / "_sources/index.ipynb")
        shutil.rmtree(report, ignore_errors=True)
        html.replace(report)


def _files(notebook: dict[str, Any]) -> dict[str, str]:
    given = notebook["metadata"]["papermill"]["parameters"]
    return {name: given[name] for name in FILE_PARAMETERS if given.get(name)}


def _with_parameters(notebook: dict[str, Any], values: dict[str, str]) -> dict[str, Any]:
    """A copy that says it was run with ``values``."""
    notebook = deepcopy(notebook)
    given = notebook["metadata"]["papermill"]["parameters"]
    given |= values
    for cell in notebook["cells"]:
        if "injected-parameters" in cell["metadata"].get("tags", []):
            cell["source"] = "\n".join(f"{name} = {value!r}" for name, value in given.items())
    return notebook


def _results(notebook: dict[str, Any]) -> dict[str, Any]:
    """A cell that shows the run's parameters, its main figures, its numbers and its verdicts."""
    outputs = [output for cell in notebook["cells"] for output in cell.get("outputs", [])]
    figures = [o for o in outputs if "figure" in o.get("metadata", {}).get("dtcore", {})]
    main = [o for o in figures if o["metadata"]["dtcore"]["figure"]] or figures[:1]
    # An anchor must stay with the figure's own place in the chapter.
    html = "".join("".join(o["data"]["text/html"]).replace(' id="', ' data-of="', 1) for o in main)
    if results := recorded(notebook, "record"):
        rows = [(result["record"].replace("_", " "), result["value"]) for result in results]
        html += table_html(["Result", "Value"], rows)
    if claims := recorded(notebook, "claim"):
        html += verdict_table([("", "Details", claim) for claim in claims])
    html += table_html(
        ["Run with", "Value"], notebook["metadata"]["papermill"]["parameters"].items()
    )
    output = nbformat.v4.new_output("display_data", {"text/html": html})
    hidden = {"tags": ["remove-input"]}
    return dict(nbformat.v4.new_code_cell("# Results", outputs=[output], metadata=hidden))

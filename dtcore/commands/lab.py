"""Open the chapters in JupyterLab, as copies in the folder `lab` that are yours to edit.

A copy that you have edited is never replaced. In a chapter, a path such as `video = "my.mp4"`
starts from the folder in which you give this command, as it does for `dtcore run`.
"""

import hashlib
import json
import posixpath
import re
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path
from typing import Any

from dtcore.commands.chapters import book_folder, chapter_paths, short_name, title_of

LAB = Path("lab")
CONTENTS = "0-contents.ipynb"  # first in the folder
KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
COMPUTED = re.compile(r"^```\{(raw|include|eval-rst|bibliography|glossary)\}", re.MULTILINE)
SETTINGS = {
    "LabApp": {"default_url": f"/lab/tree/{LAB}/{CONTENTS}"},
    "ServerApp": {"kernel_manager_class": "dtcore.commands.lab_kernels.LabKernels"},
}
WELCOME = """\
# Contents

Read the chapters in this order. In each, choose *Run*, *Run All Cells* to see its figures. To open
a solution, click the arrow beside its heading. These copies are yours to edit: delete one, and
`dtcore lab` writes it afresh.
"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--no-start", action="store_true", help="only write the copies")
    parser.add_argument("--no-browser", action="store_true", help="print the address to open")


def run(args: Namespace) -> None:
    from dtcore.commands.execution import save_json

    for name, notebook in _copies().items():
        _write(LAB / name, notebook)
    save_json(settings := LAB / ".settings.json", SETTINGS)
    print(f"The chapters are in {LAB.resolve()}", flush=True)
    if not args.no_start:
        from jupyterlab.labapp import main

        main([f"--config={settings.resolve()}", *["--no-browser"] * args.no_browser])


def _copies() -> dict[str, dict[str, Any]]:
    """The chapters, the pages that need no build, and the contents, by their path in the lab."""
    from dtcore.commands.plain_notebook import markdown_cell, plain_notebook

    def page(text: str) -> dict[str, Any]:
        return {"cells": [markdown_cell(text)], "metadata": {"kernelspec": KERNEL}}

    root = book_folder()
    sources = {path: json.loads(path.read_bytes()) for path in chapter_paths()}
    names = {path.resolve(): f"{short_name(path)}.ipynb" for path in sources}
    links = [f"[{title_of(sources[path])}]({path.name})" for path in sources]
    for notebook, following in zip(sources.values(), [*links[1:], "This is the last chapter."]):
        notebook["cells"].append(markdown_cell(f"## Next\n\n{following}"))
    for path in [*root.glob("book/*.md"), *root.glob("book/manual/*.md")]:
        if not COMPUTED.search(text := path.read_text(encoding="utf-8")):
            sources[path], names[path.resolve()] = page(text), f"pages/{path.stem}.ipynb"
    contents = root / "notebooks" / CONTENTS
    sources[contents] = page("\n- ".join([WELCOME, *links]))
    names[contents.resolve()] = CONTENTS

    def copy(path: Path) -> dict[str, Any]:
        def link(target: str) -> str | None:
            found = names.get((path.parent / target).resolve())
            return found and posixpath.relpath(found, f"./{Path(names[path.resolve()]).parent}")

        return plain_notebook(sources[path], link)

    return {names[path.resolve()]: copy(path) for path in sources}


def _digest(notebook: dict[str, Any]) -> str:
    """Of what a reader can type, so that running a notebook does not count as editing it."""
    texts = [text for cell in notebook["cells"] if (text := "".join(cell["source"]))]
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:20]


def _write(path: Path, notebook: dict[str, Any]) -> None:
    """Write a copy, unless the one that is there is up to date or is not as it was written."""
    from dtcore.commands.execution import save_json

    notebook["metadata"]["dtcore"] = {"written": _digest(notebook)}
    edited = path.exists()
    with suppress(FileNotFoundError, LookupError, TypeError, ValueError):
        old = json.loads(path.read_bytes())
        if old["metadata"]["dtcore"]["written"] == _digest(notebook):
            return
        edited = old["metadata"]["dtcore"]["written"] != _digest(old)
    if edited:
        print(f"Kept your {path}. The book's has changed: rename yours to get it too.")
    else:
        save_json(path, notebook)

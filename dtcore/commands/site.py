"""Staging executed notebooks and pages, and rendering them with Jupyter Book."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import yaml

from dtcore.commands.chapters import book_folder
from dtcore.commands.execution import save_json
from dtcore.commands.plain_notebook import markdown_cell, plain_notebook

BINDER = "https://mybinder.org"
MATHJAX = "tex-chtml.js"
INSTALL = """\
**To run this notebook** you need the book's library, `dtcore`. In a copy of {repository},
run `pip install ".[book]"` and then `jupyter lab`. The `dtcore` on PyPI is another project.
"""


def settings(links: bool = True) -> dict[str, Any]:
    """``_config.yml``, with source and Binder links if it names a repository."""
    try:
        config = yaml.safe_load((book_folder() / "_config.yml").read_bytes())
    except yaml.YAMLError as error:
        raise ValueError(f"_config.yml is not valid YAML: {error}") from error
    if links and config["repository"]["url"]:
        config["html"] |= {"use_repository_button": True, "use_edit_page_button": True}
        config["launch_buttons"]["binderhub_url"] = BINDER
    return config


def for_reading(notebook: dict[str, Any]) -> bytes:
    """An executed notebook with its parameters folded away."""
    cells, given = [], notebook["metadata"]["papermill"]["parameters"]
    for cell in notebook["cells"]:
        tags = cell["metadata"].get("tags", [])
        if "injected-parameters" in tags and set(given) == {"source"}:
            continue  # every caption says it
        if {"parameters", "injected-parameters"} & set(tags):
            prompt = "the parameters" if "parameters" in tags else "the values set for this run"
            folded = {"code_prompt_show": f"Show {prompt}", "code_prompt_hide": f"Hide {prompt}"}
            hide = [] if "remove-cell" in tags else ["hide-cell"]
            cell = {**cell, "metadata": {"tags": tags + hide, "mystnb": folded}}
        cells.append(cell)
    return json.dumps({**notebook, "cells": cells}).encode()


def offer_download(notebook: dict[str, Any], target: Path) -> None:
    """Put behind a page's download button a notebook that reads well and says what it needs."""
    url = settings()["repository"]["url"]
    note = INSTALL.format(repository=f"<{url}>" if url else "the book's repository")
    cleared: dict[str, Any] = {"outputs": [], "execution_count": None}
    cells = [cell | cleared if "outputs" in cell else cell for cell in notebook["cells"]]
    save_json(target, plain_notebook(notebook | {"cells": [markdown_cell(note), *cells]}))


def pages(pattern: str) -> dict[str, bytes]:
    """The book's files that match a pattern, by their path in the project."""
    root = book_folder()
    return {
        file.relative_to(root).as_posix(): file.read_bytes()
        for file in root.glob(pattern)
        if file.is_file() and ".ipynb_checkpoints" not in file.parts
    }


def render(files: dict[str, bytes], config: dict[str, Any], toc: str, output: Path) -> Path:
    """Build ``files`` into ``output/_build/html``. A warning is a failure."""
    build = output.resolve() / "_build"
    source = build / "src"
    files = {**files, "_config.yml": yaml.safe_dump(config).encode()}
    stale = [
        file
        for file in source.rglob("*")
        if file.is_file() and file.relative_to(source).as_posix() not in files
    ]
    for file in stale:
        file.unlink()
    if stale:  # or a page that was removed would live on in the site
        for folder in ("html", ".doctrees"):
            shutil.rmtree(build / folder, ignore_errors=True)
    for name, content in files.items():
        # Sphinx skips a page whose file is untouched.
        if not (source / name).is_file() or (source / name).read_bytes() != content:
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            (source / name).write_bytes(content)
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build"]
    options = ["--path-output", output.resolve(), "--toc", source / toc, "-W", "-n", "--keep-going"]
    result = subprocess.run(
        [*command, source, *options, "-q"],  # type: ignore[list-item]
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if result.returncode:
        # Sphinx warns only about pages that it reads, so the next build must read them again.
        shutil.rmtree(build / ".doctrees", ignore_errors=True)
        problems = result.stderr.partition("Traceback")[0].strip() or result.stderr.strip()
        problems = re.sub(r"\x1b\[[\d;]*m", "", problems)  # colour codes
        raise ValueError(f"Jupyter Book could not build the pages:\n{problems}")
    # Unused builds of MathJax, and debuggers' maps, would be over half the size of a report.
    static = build / "html/_static"
    for file in [*static.glob("mathjax/*-*.js"), *static.rglob("*.map")]:
        if file.name != MATHJAX:
            file.unlink()
    return build / "html"

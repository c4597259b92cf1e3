"""Checking a chapter's recorded results against the ranges in ``notebooks/expected``."""

import tomllib
from pathlib import Path
from typing import Any

from dtcore.commands.execution import recorded


def surprises(path: Path, notebook: dict[str, Any]) -> list[str]:
    """Each result of the chapter at ``path`` that is out of range, has no range, or is missing."""
    file = path.parent / "expected" / f"{path.stem}.toml"
    ranges = tomllib.loads(file.read_text(encoding="utf-8")) if file.exists() else {}
    results = recorded(notebook, "record")
    names = {result["record"] for result in results}
    found = [f"{name} was not recorded" for name in ranges if name not in names]
    for result in results:
        name, value, kind = result["record"], result["value"], result["kind"]
        limits = ranges.get(name, {}).get(kind)
        if limits is None:
            found.append(f"{name} = {value:.4g} has no range for {kind} data in {file.name}")
        elif not limits[0] <= value <= limits[1]:
            found.append(f"{name} = {value:.4g} is outside {limits} on {kind} data")
    return [f"{path.stem}: {problem}" for problem in found]

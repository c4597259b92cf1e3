"""The manifest of a results folder: which files ``dtcore segment`` made, and from which video.

It lets a later run delete the results that no longer hold, and nothing else.
"""

import json
from collections.abc import Iterable
from hashlib import file_digest
from pathlib import Path

from dtcore.atomic import atomic_path

MANIFEST = ".dtcore-segment.json"


def _checksum(file: Path) -> str:
    with file.open("rb") as content:
        return file_digest(content, "sha256").hexdigest()


def replace_results(
    folder: Path, written: dict[str, str], others: Iterable[str], video: Path, inputs: list[Path]
) -> None:
    """Record the files just ``written``, each with its task, and delete stale ones of ``others``.

    A result is stale if it came from another video, or from a task that has now run again.
    """
    try:
        earlier = dict(json.loads((folder / MANIFEST).read_bytes()))
    except (FileNotFoundError, ValueError):  # then nothing is known to be ours
        earlier = {}
    source = [video.resolve().name, video.stat().st_size, video.stat().st_mtime_ns]
    manifest = {
        name: {"task": task, "video": source, "sha256": _checksum(folder / name)}
        for name, task in written.items()
    }
    for name in others:
        file, entry = folder / name, earlier.get(name, {})
        if not file.is_file():
            continue
        is_ours = entry.get("sha256") == _checksum(file)
        if is_ours and entry["video"] == source and entry["task"] not in written.values():
            manifest[name] = entry
        elif is_ours and not any(map(file.samefile, inputs)):
            file.unlink()
            print(f"Removed {file}, a result of an earlier run")
        else:
            print(f"Kept {file}, which is not a result of this run")
    with atomic_path(folder / MANIFEST) as scratch:
        scratch.write_text(json.dumps(manifest, indent=1), encoding="utf-8")

"""The real data: which files there are, and fetching them into a cache, checked by SHA-256."""

import hashlib
import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from dtcore.methods.checks import check_choice
from dtcore.project import PROJECT

SOURCES = ("auto", "real", "open", "simulated")
OFFLINE = "DTCORE_OFFLINE"
# A build names here the collections that it could not get, so that all its chapters agree.
UNAVAILABLE = "DTCORE_UNAVAILABLE"
PATIENCE = 60  # seconds before a collection that could not be had is asked for again

_failed_at: dict[Path, float] = {}


@dataclass(frozen=True)
class Collection:
    """One source of real data. ``is_open`` means that it states terms which allow publishing.

    ``shown`` are the prefixes of the files that chapters use; by default, they use all.
    """

    content: str
    credit: str
    terms: str
    is_open: bool
    shown: tuple[str, ...] = ("",)


UNSTATED = "none stated: use it for your own runs, and ask before publishing"
COLLECTIONS = {
    "video": Collection(
        "dynamic textures, and a boat with its mask",
        "makers not stated; from the GitHub repositories of jianwen-xie and zhuziqi",
        UNSTATED,
        is_open=False,
    ),
    "mocap": Collection(
        "walks and runs as joint positions",
        "CMU Graphics Lab, mocap.cs.cmu.edu; BVH conversion by Bruce Hahne",
        "free for research and commercial use, with acknowledgement",
        is_open=True,
    ),
    "imu": Collection(
        "walking, running and stairs from wearable sensors",
        "Barshan and Altun, UCI Daily and Sports Activities, doi:10.24432/C5C59F",
        "CC BY 4.0, according to third-party citations",
        is_open=True,
    ),
    "plants": Collection(
        "a hair dryer, and a ball on a beam, each with one input and one output",
        "DaISy, the Database for the Identification of Systems (De Moor, editor)",
        "the mirror is under a BSD licence",
        is_open=True,
    ),
    "exercises": Collection(
        "six tracks of joint angles, each step labelled with its exercise",
        "Fox, Hughes, Sudderth and Jordan (2014), from CMU motion capture",
        "BSD",
        is_open=True,
    ),
    "bees": Collection(
        "five honey-bee dances, with their changes of phase",
        "Oh, Rehg, Balch and Dellaert (2008)",
        "the mirror is under a BSD licence",
        is_open=True,
    ),
    "water": Collection(
        "a canal, and a mask of its water",
        "Mettes, Tan and Veltkamp, Video Water Database",
        UNSTATED,
        is_open=False,
    ),
    "foreground": Collection(
        "nine clips of moving objects on moving backgrounds, with masks",
        "Mahadevan and Vasconcelos (2010), UCSD",
        UNSTATED,
        is_open=False,
        shown=("birds/", "bottle/"),
    ),
    "canoe": Collection(
        "a canoe that crosses a lake, with masks",
        "Goyette, Jodoin, Porikli, Konrad and Ishwar, changedetection.net",
        UNSTATED,
        is_open=False,
        shown=("input/in0007", "input/in0008", "input/in0009", "groundtruth/gt000"),
    ),
    "traffic": Collection(
        "254 clips of light, medium and heavy traffic, with four official folds",
        "Chan and Vasconcelos (2005), UCSD; footage courtesy of Washington State DOT",
        "cite the paper, and ask before publishing the footage",
        is_open=False,
    ),
}


@dataclass(frozen=True)
class Entry:
    """One file of the registry."""

    file: str
    url: str
    sha256: str
    bytes: int
    labels: dict[str, Any]


@cache
def _registry() -> dict[str, Entry]:
    rows = json.loads((PROJECT / "data" / "registry.json").read_bytes())
    found = {row["file"]: Entry(**row) for row in rows}
    # The large sets are listed in paragraphs: a folder and its address, then a line for each file.
    for listing in sorted((PROJECT / "data" / "files").glob("*.txt")):
        for paragraph in listing.read_text(encoding="utf-8").split("\n\n"):
            (folder, address), *files = map(str.split, paragraph.splitlines())
            for name, size, sha256 in files:
                found[folder + name] = Entry(folder + name, address + name, sha256, int(size), {})
    return found


def entries(prefix: str | tuple[str, ...] = "") -> list[Entry]:
    """The files whose names start with ``prefix``, such as ``"mocap"``."""
    return [entry for name, entry in _registry().items() if name.startswith(prefix)]


def shown_files(collection: str) -> tuple[str, ...]:
    """The prefixes of the files that chapters take from a collection."""
    return tuple(f"{collection}/{part}" for part in COLLECTIONS[collection].shown)


def cache_folder() -> Path:
    """``DTCORE_DATA``, or else the user's cache folder."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("DTCORE_DATA") or user_cache_path("dtcore")).expanduser().resolve()


def is_cached(entry: Entry) -> bool:
    """Whether the file is in the cache, with the right contents."""
    path = cache_folder() / entry.file
    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == entry.sha256


def fetch(file: str) -> Path:
    """The path of a registered file, which is downloaded unless it is cached."""
    if file not in _registry():
        raise ValueError(f"{file!r} is not in the registry; `dtcore data` lists what is")
    entry = _registry()[file]
    path = cache_folder() / file
    if is_cached(entry):
        return path
    remedy = (
        f"Run `dtcore data fetch` when you are online, or save {entry.url} as {path}. "
        "Simulated data needs no download: use --data simulated"
    )
    if os.environ.get(OFFLINE):
        state = "is corrupt" if path.exists() else "is not in the cache"
        raise OSError(f"{file} {state}, and {OFFLINE} forbids downloads. {remedy}")
    from dtcore.data.datasets.download import download

    try:
        download(entry.url, entry.sha256, path)
    except OSError as error:
        raise OSError(f"cannot download {file}: {error}. {remedy}") from error
    return path


def fetch_all(prefix: str | tuple[str, ...] = "") -> None:
    """Fetch every file whose name starts with ``prefix``, showing progress."""
    missing = [entry.file for entry in entries(prefix) if not is_cached(entry)]
    if not missing:
        return
    from tqdm import tqdm

    fetch(missing[0])  # alone, so that with no network only one request waits
    with ThreadPoolExecutor(4) as pool:
        rest = pool.map(fetch, missing[1:])
        list(tqdm(rest, "Downloading", len(missing), initial=1, unit="file"))


def wants_real(collection: str, source: str) -> bool:
    """Whether a run on ``source`` should take this collection, if it can be had."""
    check_choice(source, "source", SOURCES)
    return source != "simulated" and (source != "open" or COLLECTIONS[collection].is_open)


def use_real(collection: str, source: str) -> bool:
    """Whether a chapter run on ``source`` takes this collection, or a simulation of it.

    ``"real"`` never substitutes. ``"auto"`` does when the files cannot be had, and ``"open"``
    also when they state no terms.
    """
    if not wants_real(collection, source):
        return False
    folder = cache_folder() / collection
    just_failed = time.monotonic() < _failed_at.get(folder, -PATIENCE) + PATIENCE
    if source != "real" and (just_failed or collection in os.environ.get(UNAVAILABLE, "").split()):
        return False
    try:
        fetch_all(shown_files(collection))
    except OSError as error:
        if source == "real":
            raise
        print(f"Using simulated data in place of {collection}: {error}", file=sys.stderr)
        _failed_at[folder] = time.monotonic()
        return False
    return True

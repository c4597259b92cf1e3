"""The real data: which files there are, and fetching them into a cache, checked by SHA-256."""

import hashlib
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from dtcore.methods.checks import check_choice
from dtcore.project import PROJECT

SOURCES = ("auto", "real", "open", "simulated")
TIMEOUT = (4, 20)  # seconds: to connect, and between bytes
# Set once a download has failed. Chapters inherit it, so a whole build waits only once.
OFFLINE = "DTCORE_OFFLINE"


@dataclass(frozen=True)
class Collection:
    """One source of real data. ``is_open`` means that it states terms which allow publishing."""

    content: str
    credit: str
    terms: str
    is_open: bool


COLLECTIONS = {
    "video": Collection(
        "dynamic textures, and a boat with its mask",
        "makers not stated; from the GitHub repositories of jianwen-xie and zhuziqi",
        "none stated: use it for your own runs, and ask before publishing",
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
    return {row["file"]: Entry(**row) for row in rows}


def entries(prefix: str = "") -> list[Entry]:
    """The files whose names start with ``prefix``, such as ``"mocap"``."""
    return [entry for name, entry in _registry().items() if name.startswith(prefix)]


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
        raise OSError(f"{file} {state}, and downloads are off or have failed. {remedy}")
    import pooch
    import requests

    pooch.get_logger().setLevel("WARNING")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        downloader: Any = pooch.HTTPDownloader(timeout=TIMEOUT)
        pooch.retrieve(entry.url, entry.sha256, path.name, path.parent, downloader=downloader)
    except ValueError as error:
        raise OSError(f"the download of {file} was corrupt (wrong SHA-256). {remedy}") from error
    except (requests.ConnectionError, requests.Timeout) as error:
        os.environ[OFFLINE] = "1"
        raise OSError(f"cannot download {file}: no connection to its server. {remedy}") from error
    except OSError as error:
        raise OSError(f"cannot download {file}: {error}. {remedy}") from error
    return path


def fetch_all(prefix: str = "") -> None:
    """Fetch every file whose name starts with ``prefix``, showing progress."""
    missing = [entry.file for entry in entries(prefix) if not is_cached(entry)]
    if not missing:
        return
    from tqdm import tqdm

    fetch(missing[0])  # alone, so that with no network only one request waits
    with ThreadPoolExecutor(4) as pool:
        rest = pool.map(fetch, missing[1:])
        list(tqdm(rest, f"Downloading {prefix}", len(missing), initial=1, unit="file"))


def use_real(collection: str, source: str) -> bool:
    """Whether a chapter run on ``source`` takes this collection, or a simulation of it.

    ``"real"`` never substitutes. ``"auto"`` does when the files cannot be had, and ``"open"``
    also when they state no terms.
    """
    check_choice(source, "source", SOURCES)
    if source == "simulated" or (source == "open" and not COLLECTIONS[collection].is_open):
        return False
    if source == "real":
        fetch_all(collection)
        return True
    return _obtainable(collection, cache_folder())


@cache
def _obtainable(collection: str, folder: Path) -> bool:
    already_told = bool(os.environ.get(OFFLINE))
    try:
        fetch_all(collection)
    except OSError as error:
        if not already_told:
            print(f"Using simulated data where real data is missing: {error}", file=sys.stderr)
        return False
    return True

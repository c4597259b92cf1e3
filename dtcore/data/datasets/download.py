"""Downloading one file, patiently, and keeping it only if it is the file that was expected."""

import hashlib
from pathlib import Path
from time import sleep

import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from dtcore.atomic import atomic_path

TIMEOUT = (4, 20)  # seconds: to connect, and between bytes
PAUSES = (0.5, 1, 2, 4)  # seconds between attempts, unless the server asks for longer
LONGEST_PAUSE = 300
TRANSIENT = (408, 429, 500, 502, 503, 504)


def download(url: str, sha256: str, path: Path) -> None:
    """Save ``url`` as ``path``. A busy server or a broken transfer is tried again."""
    for pause in (*PAUSES, None):
        asked = 0.0
        try:
            response = requests.get(url, timeout=TIMEOUT)
        except requests.RequestException:
            problem = "the connection to its server failed"
        else:
            if response.ok and hashlib.sha256(response.content).hexdigest() == sha256:
                with atomic_path(path) as scratch:
                    scratch.write_bytes(response.content)
                return
            problem = f"the server answered {response.status_code} {response.reason}"
            if response.ok:
                problem = "the download was corrupt (wrong SHA-256)"
            elif response.status_code not in TRANSIENT:
                break
            asked = _retry_after(response)
        if asked > LONGEST_PAUSE:
            raise OSError(f"{problem}, and asks for a wait of {asked / 60:.0f} minutes")
        if pause is not None:
            sleep(max(pause, asked))
    raise OSError(problem)


def _retry_after(response: requests.Response) -> float:
    try:
        return Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    except InvalidHeader:
        return 0

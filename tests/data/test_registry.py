import hashlib
import os
import socket
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from time import time

import pytest

from dtcore.commands import execution
from dtcore.commands.chapters import find_chapter
from dtcore.commands.cli import main
from dtcore.data.datasets import download, registry
from dtcore.project import PROJECT

CONTENT = b"some footage"


def register(monkeypatch, port):
    digest, url = hashlib.sha256(CONTENT).hexdigest(), f"http://127.0.0.1:{port}/a.bin"
    names = ("video/a", "imu/a", "mocap/a")
    files = {name: registry.Entry(name, url, digest, 12, {}) for name in names}
    monkeypatch.setattr(registry, "_registry", lambda: files)


@pytest.fixture
def pauses(monkeypatch):
    monkeypatch.setattr(download, "sleep", (taken := []).append)
    return taken


@pytest.fixture
def served(tmp_path, monkeypatch, pauses):
    """A local server's next answers, as (status, headers, body). After those it works."""
    answers = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = answers.pop(0) if answers else (200, {}, CONTENT)
            if status:
                self.send_response_only(status)
                for header in headers.items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(body)

    monkeypatch.setenv("DTCORE_DATA", str(tmp_path / "cache"))
    monkeypatch.setenv(registry.OFFLINE, "")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    execution.is_real.cache_clear()
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        register(monkeypatch, server.server_port)
        yield answers
        server.shutdown()
    execution.is_real.cache_clear()


DROPPED, CUT_SHORT = (None, {}, b""), (200, {"Content-Length": "12"}, b"some")
BUSY, GONE = (503, {}, b""), (404, {}, b"")


def test_downloads_once_and_repairs_a_corrupt_cache(served):
    path = registry.fetch("video/a")
    path.write_bytes(b"rot")
    assert registry.fetch("video/a").read_bytes() == CONTENT
    served.append(GONE)
    assert registry.fetch("video/a") == path


@pytest.mark.skipif(os.name != "posix", reason="permission bits")
def test_a_download_has_ordinary_permissions(served, tmp_path):
    (tmp_path / "ordinary").touch()
    assert registry.fetch("video/a").stat().st_mode == (tmp_path / "ordinary").stat().st_mode


def test_passing_faults_are_tried_again_after_longer_and_longer_pauses(served, pauses):
    served += [DROPPED, CUT_SHORT, BUSY, (429, {"Retry-After": "soon"}, b"")]
    assert registry.use_real("video", "auto")
    assert pauses == [0.5, 1, 2, 4]


def test_retry_after_is_honoured_in_seconds_and_as_a_date(served, pauses):
    served += [
        (429, {"Retry-After": at}, b"") for at in ("7", formatdate(time() + 60, usegmt=True))
    ]
    assert registry.use_real("video", "auto")
    assert pauses == pytest.approx([7, 50], abs=10) and pauses[0] == 7


@pytest.mark.parametrize(
    "answers, cause",
    [
        ([(200, {}, b"wrong")] * 5, "corrupt"),
        ([GONE], "404"),
        ([(429, {"Retry-After": "3600"}, b"")], "60 minutes"),
    ],
)
def test_a_bad_download_leaves_nothing(served, answers, cause):
    served += answers
    with pytest.raises(OSError, match=f"{cause}.*dtcore data fetch"):
        registry.fetch("video/a")
    assert not [path for path in registry.cache_folder().rglob("*") if path.is_file()]


def test_a_silent_server_is_not_waited_for_for_ever(served, monkeypatch):
    monkeypatch.setattr(download, "TIMEOUT", 0.02)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        register(monkeypatch, silent.getsockname()[1])
        with pytest.raises(OSError, match="connection"):
            registry.use_real("video", "real")


def test_a_failure_touches_one_collection_and_not_for_long(served, monkeypatch, capsys):
    served += [DROPPED] * 5
    assert not registry.use_real("video", "auto")
    assert not registry.use_real("video", "auto")
    assert capsys.readouterr().err.count("Using simulated data") == 1
    assert registry.use_real("imu", "auto")
    monkeypatch.setattr(registry, "PATIENCE", 0)
    assert registry.use_real("video", "auto")


def test_a_build_keeps_to_one_source(served, monkeypatch):
    monkeypatch.setattr(registry, "PATIENCE", 0)
    served.append(GONE)
    for name in ("synthesis", "compression"):
        task = execution.plan(find_chapter(name), {"source": "auto"})
        assert task.environment[registry.UNAVAILABLE] == "video"
    monkeypatch.setenv(registry.UNAVAILABLE, task.environment[registry.UNAVAILABLE])
    assert not registry.use_real("video", "auto")


def test_a_checked_open_build_stops_if_real_data_is_missing(served, capsys):
    served.append(GONE)
    assert main(["book", "--data", "open", "--check"]) != 0
    assert "cannot download" in capsys.readouterr().err


def test_open_takes_only_data_with_terms(served):
    assert [registry.use_real(name, "open") for name in ("video", "imu")] == [False, True]
    assert not registry.use_real("imu", "simulated")


def test_the_command_fetches_and_lists(served, capsys):
    assert main(["data", "fetch", "imu"]) == main(["data"]) == 0
    listing = capsys.readouterr().out
    assert "0 of 1 files" in listing and "1 of 1 files" in listing and "CC BY" in listing


def test_every_file_has_a_data_card():
    for entry in registry.entries():
        assert (PROJECT / "data/cards" / f"{entry.file.split('/')[0]}.md").is_file()

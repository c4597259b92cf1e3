import hashlib
import socket
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from dtcore.commands.cli import main
from dtcore.data.datasets import registry
from dtcore.project import PROJECT

CONTENT = b"some footage"


def register(monkeypatch, port):
    digest, url = hashlib.sha256(CONTENT).hexdigest(), f"http://127.0.0.1:{port}/a.bin"
    files = {name: registry.Entry(name, url, digest, 12, {}) for name in ("video/a", "imu/a")}
    monkeypatch.setattr(registry, "_registry", lambda: files)


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The one file on a local server, which the registry points at."""
    monkeypatch.setenv("DTCORE_DATA", str(tmp_path / "cache"))
    monkeypatch.setenv(registry.OFFLINE, "")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        register(monkeypatch, server.server_port)
        (tmp_path / "a.bin").write_bytes(CONTENT)
        yield tmp_path / "a.bin"
        server.shutdown()


def test_downloads_once_and_repairs_a_corrupt_cache(served):
    path = registry.fetch("video/a")
    path.write_bytes(b"rot")
    assert registry.fetch("video/a").read_bytes() == CONTENT
    served.unlink()
    assert registry.fetch("video/a") == path


@pytest.mark.parametrize("content, cause", [(b"wrong", "corrupt"), (None, "404")])
def test_a_bad_download_leaves_nothing(served, content, cause):
    served.write_bytes(content) if content else served.unlink()
    with pytest.raises(OSError, match=f"{cause}.*dtcore data fetch"):
        registry.fetch("video/a")
    assert not [path for path in registry.cache_folder().rglob("*") if path.is_file()]


def test_a_silent_server_is_waited_for_and_reported_once(served, monkeypatch, capsys):
    monkeypatch.setattr(registry, "TIMEOUT", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        register(monkeypatch, silent.getsockname()[1])
        assert not registry.use_real("video", "auto")
    register(monkeypatch, None)  # a second attempt would fail differently
    assert not registry.use_real("imu", "auto")
    assert capsys.readouterr().err.count("Using simulated data") == 1
    with pytest.raises(OSError, match="downloads are off or have failed"):
        registry.use_real("video", "real")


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

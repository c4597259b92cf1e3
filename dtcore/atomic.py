"""Writing a file so that it appears whole or not at all. Every layer may use this."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from secrets import token_hex
from shutil import rmtree

FilePath = str | PathLike[str]


@contextmanager
def atomic_path(path: FilePath) -> Iterator[Path]:
    """Yield a scratch path with the same name, which replaces ``path`` if the block succeeds."""
    target = Path(path).resolve()
    if target.is_dir():
        raise IsADirectoryError(f"cannot write {path}: it is a folder; give a file name")
    target.parent.mkdir(parents=True, exist_ok=True)
    with scratch_folder(path) as scratch:
        yield scratch / target.name
        (scratch / target.name).replace(target)


@contextmanager
def scratch_folder(path: FilePath) -> Iterator[Path]:
    """A folder beside ``path`` to prepare it in. A full disk is reported under that name."""
    # Not tempfile's: on Windows, what is made in those stays private after it is moved out.
    scratch = Path(path).resolve().with_name(f".partial-{token_hex(6)}")
    scratch.mkdir()
    try:
        yield scratch
    except OSError as error:
        if error.filename or str(path) in str(error):
            raise
        raise OSError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        rmtree(scratch, ignore_errors=True)

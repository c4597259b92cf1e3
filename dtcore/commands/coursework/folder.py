"""A course folder: nbgrader's settings, and a ledger of what was made from what."""

import hashlib
import json
import logging
import os
import sys
import sysconfig
import warnings
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from jupyter_core.paths import jupyter_config_path
from nbgrader.api import Gradebook
from nbgrader.converters import Autograde, NbGraderException
from nbgrader.coursedir import CourseDirectory
from sqlalchemy.exc import DatabaseError, SAWarning
from tqdm import tqdm
from traitlets.config import Config, PyFileConfigLoader

from dtcore.atomic import atomic_path, scratch_folder

CONFIG, LEDGER = "nbgrader_config.py", "dtcore-ledger.json"


def visible_files(folder: Path) -> list[Path]:
    """The files under ``folder``, without links, checkpoints, caches and archivers' litter."""
    return [
        path
        # Windows would sort paths without regard to case, and so change a folder's digest.
        for path in sorted(folder.rglob("*"), key=lambda path: path.parts)
        if path.is_file()
        and not path.is_symlink()
        and not any(map(is_litter, path.relative_to(folder).parts))
    ]


def notebooks_in(folder: Path) -> list[Path]:
    """The notebooks in ``folder`` itself."""
    return [path for path in sorted(folder.glob("*.ipynb")) if not is_litter(path.name)]


def is_litter(name: str) -> bool:
    """Whether a program, and not a person, made the file or folder with this name."""
    return name.startswith(".") or name in ("__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini")


def refuse_wildcards(folder: Path) -> None:
    """nbgrader reads these as patterns, and would then copy checkpoints into student versions."""
    if set("[*?") & set(str(folder)):
        raise ValueError(f"nbgrader cannot work in {folder}; use a path with no [, * or ?")


def digest(path: Path) -> str:
    """A fingerprint of a file, or of the names and contents in a folder."""
    total = hashlib.sha256()
    for file in [path] if path.is_file() else visible_files(path):
        with file.open("rb") as stream:
            total.update(os.fsencode(file.relative_to(path).as_posix()))
            total.update(hashlib.file_digest(stream, "sha256").digest())
    return total.hexdigest()


class Course:
    """An nbgrader course folder, with the settings of its ``nbgrader_config.py``."""

    def __init__(self, folder: Path) -> None:
        self.root = folder.resolve()
        refuse_wildcards(self.root)
        # nbgrader provokes these on every new submission, and the instructor can do nothing.
        warnings.filterwarnings("ignore", category=SAWarning, module="nbgrader")
        # nbgrader runs the `alembic` program, which is not on the path of an inactive environment.
        scripts = sysconfig.get_path("scripts")
        if scripts not in os.get_exec_path():
            os.environ["PATH"] = os.pathsep.join([scripts, *os.get_exec_path()])
        self.config = Config()
        for place in [*reversed(jupyter_config_path()), str(self.root)]:
            if (file := Path(place, CONFIG)).is_file():
                try:
                    self.config.merge(PyFileConfigLoader(CONFIG, place).load_config())
                except Exception as error:
                    raise ValueError(f"cannot load {file}: {error!r}") from error
        self.config.CourseDirectory.root = str(self.root)
        self.layout = CourseDirectory(config=self.config)
        self.source = self.root / self.layout.source_directory
        self.release = self.root / self.layout.release_directory
        self.submitted = self.root / self.layout.submitted_directory
        self.autograded = self.root / self.layout.autograded_directory
        self.feedback = self.root / self.layout.feedback_directory
        self.ledger: dict[str, Any] = {"released": {}, "graded": {}, "written": {}}
        if (self.root / LEDGER).exists():
            try:
                self.ledger |= json.loads((self.root / LEDGER).read_bytes())
            except ValueError as error:
                raise ValueError(f"{self.root / LEDGER} is damaged; delete it") from error

    def assignments(self) -> list[str]:
        """The folders of ``source`` that hold a notebook."""
        names = {notebook.parent.name for notebook in self.source.glob("*/*.ipynb")}
        return sorted(name for name in names if not is_litter(name))

    def gradebook(self) -> Gradebook:
        """nbgrader's database, to be used in a ``with`` block."""
        try:
            return Gradebook(self.layout.db_url, self.layout.course_id or "default_course")
        except DatabaseError as error:
            raise OSError(f"cannot open the gradebook in {self.root}: {error.orig}") from error

    def save_ledger(self) -> None:
        with atomic_path(self.root / LEDGER) as scratch:
            scratch.write_text(json.dumps(self.ledger, indent=1), "utf-8")

    def scratch(self, purpose: str) -> AbstractContextManager[Path]:
        """A temporary folder beside ``source``, where nbgrader can be told to look."""
        return scratch_folder(self.root / purpose)

    def install(self, new: Path, target: Path) -> None:
        """Move ``new`` to ``target``. If someone has changed ``target``, it is kept elsewhere."""
        name = target.relative_to(self.root).as_posix()
        with self.scratch("replaced") as discarded:
            if target.exists():
                found, old = digest(target), discarded / "old"
                if found not in (self.ledger["written"].get(name), digest(new)):
                    old = self.root / "replaced" / found[:8] / name
                    tqdm.write(f"{name} was changed outside dtcore; that version is now {old}")
                    old.parent.mkdir(parents=True, exist_ok=True)
                target.replace(discarded / "old" if old.exists() else old)
            target.parent.mkdir(parents=True, exist_ok=True)
            new.replace(target)
        self.ledger["written"][name] = digest(target)
        self.save_ledger()

    def convert(self, converter: type, notebooks: Path, config: Config, **folders: str) -> None:
        """Run an nbgrader converter on the one folder ``notebooks``.

        ``config`` holds defaults for the course's settings, and ``folders`` redirects steps.
        """
        student = "." if notebooks.parent == self.source else notebooks.parent.name
        names = [file.name for file in notebooks_in(notebooks)]

        class OneFolder(converter):
            def init_notebooks(self) -> None:
                # nbgrader would glob, and so misread a name such as "Ann [late]".
                folder = self._format_source(notebooks.name, student)
                self.assignments = {folder: [f"{folder}{os.sep}{name}" for name in names]}

            def init_assignment(self, *ids: str) -> None:
                # nbconvert would make the folder with mode 755, whatever the umask.
                Path(self._format_dest(*ids)).mkdir(parents=True, exist_ok=True)
                super().init_assignment(*ids)

        # nbgrader logs the cause of a failure, and then raises an error that does not name it.
        causes: list[BaseException | None] = []

        class Listener(logging.Handler):
            def emit(self, record: logging.LogRecord) -> None:
                causes.append(sys.exception())

        log = logging.Logger("nbgrader", logging.ERROR)
        log.addHandler(Listener())
        if not self.layout.groupshared:
            # nbgrader would ignore the umask. It keeps executed notebooks read-only on purpose.
            os.umask(umask := os.umask(0o077))
            mode = (0o444 if converter is Autograde else 0o666) & ~umask
            config.BaseConverter.permissions = int(f"{mode:o}")
        config.merge(self.config)
        layout = CourseDirectory(config=config, **folders)
        try:
            OneFolder(coursedir=layout, config=config, log=log, force=True).start()
        except NbGraderException as error:
            cause = next(filter(None, causes), error)
            raise ValueError(str(cause).split("\n")[0][:300] or repr(cause)) from cause


def existing_course(folder: Path) -> Course:
    """The course that `dtcore course init` made in ``folder``."""
    if not (folder / CONFIG).is_file():
        raise FileNotFoundError(f"{folder} has no {CONFIG}; make it with `dtcore course init`")
    return Course(folder)

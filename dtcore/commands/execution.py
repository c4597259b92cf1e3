"""Executing a notebook with papermill, and knowing when an earlier run still stands."""

import hashlib
import json
import logging
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from multiprocessing import resource_tracker
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from dtcore.atomic import atomic_path
from dtcore.commands.chapters import FILE_PARAMETERS, Chapter
from dtcore.commands.kernel_sockets import socket_options
from dtcore.data.datasets import registry
from dtcore.methods.checks import check_choice
from dtcore.project import PACKAGE

LIBRARIES = ("numpy", "scipy", "scikit-learn", "matplotlib", "av")
# One thread gives the same sums in the same order, however many chapters run at once.
THREADS = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}


@dataclass(frozen=True)
class Task:
    """One run of a chapter. ``key`` changes whenever its result could."""

    chapter: Chapter
    parameters: dict[str, Any]
    key: str
    environment: dict[str, str]


@dataclass(frozen=True)
class Outcome:
    """The executed notebook, and the error if it stopped early."""

    task: Task
    notebook: dict[str, Any]
    error: str = ""


@cache
def _library_digest() -> str:
    code = [file for file in sorted(PACKAGE.rglob("*.py")) if file.parent.name != "commands"]
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in [*code, Path(__file__)]))
    return f"{digest.hexdigest()} {[version(library) for library in LIBRARIES]}"


def _file_stamps(path: Path) -> list[Any]:
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    return [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]


@cache
def is_real(collection: str, source: str) -> bool:
    """`registry.use_real`, decided once, so that every run of one command has the same data."""
    return registry.use_real(collection, source)


def plan(chapter: Chapter, parameters: dict[str, Any], *, sliders: bool = True) -> Task:
    """Fetch the data that a run needs, and describe the run."""
    own = [Path(parameters[name]) for name in FILE_PARAMETERS if parameters.get(name)]
    data: list[Any] = list(map(_file_stamps, own))
    unavailable = []
    for name in chapter.collections if "source" in parameters and not own else []:
        check_choice(name, f"each collection of {chapter.name}", registry.COLLECTIONS)
        if is_real(name, parameters["source"]):
            data += [entry.sha256 for entry in registry.entries(registry.shown_files(name))]
        elif registry.wants_real(name, parameters["source"]):
            unavailable.append(name)
    facts = json.dumps([chapter.text, parameters, data, _library_digest()], sort_keys=True)
    environment = {
        **THREADS,
        "DTCORE_PRERENDER": "1" * sliders,
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        registry.UNAVAILABLE: " ".join(unavailable),
    }
    return Task(chapter, parameters, hashlib.sha256(facts.encode()).hexdigest()[:20], environment)


def _manager_class(environment: dict[str, str], folder: str) -> type:
    from jupyter_client.kernelspec import KernelSpec
    from jupyter_client.manager import AsyncKernelManager

    class ThisPython(AsyncKernelManager):
        """A kernel in the Python that runs dtcore, whatever "python3" means to Jupyter here."""

        def __init__(self, **options: Any) -> None:
            options |= socket_options(folder)
            super().__init__(**options, connection_file=f"{folder}/kernel.json")

        @property
        def kernel_spec(self) -> KernelSpec:
            command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
            command.append("--log-level=CRITICAL")  # it reports its own shutdown as an error
            return KernelSpec(argv=command, env=environment | {"TMPDIR": folder}, language="python")

    return ThisPython


def execute(task: Task, on_cell: Callable[..., Any] | None = None, scratch: str = "") -> Outcome:
    """Run a task. A failure is returned, not raised, so that it stops no other task.

    Its working files go under ``scratch``, if this machine has that folder.
    """
    import nbformat
    import papermill

    # Both would log a failure or a Ctrl-C, with a traceback, that is reported here in a line.
    for library in ("papermill", "asyncio"):
        logging.getLogger(library).setLevel(logging.CRITICAL)
    started, error = time.perf_counter(), ""
    with TemporaryDirectory(dir=scratch if scratch and Path(scratch).is_dir() else None) as folder:
        source, target = Path(folder, "in.ipynb"), Path(folder, "out.ipynb")
        source.write_text(task.chapter.text, encoding="utf-8")
        try:
            papermill.execute_notebook(
                source,
                target,
                task.parameters,
                kernel_name="python3",
                language="python",
                progress_bar=False,
                request_save_on_cell_execute=False,
                autosave_cell_every=0,
                kernel_manager_class=_manager_class(task.environment, folder),
                on_cell_start=on_cell,
            )
        except papermill.PapermillExecutionError as failure:
            error = f"{failure.ename}: {failure.evalue}"
        except (RuntimeError, nbformat.ValidationError) as failure:
            error = f"the kernel stopped: {failure}"
        notebook = json.loads((target if target.exists() else source).read_bytes())
    seconds = time.perf_counter() - started
    # papermill's own record holds scratch paths.
    notebook["metadata"]["papermill"] = {"parameters": task.parameters}
    notebook["metadata"]["dtcore"] = {"key": task.key, "seconds": seconds}
    return Outcome(
        task, notebook, error and f"{task.chapter.name} failed{_place(notebook)}: {error}"
    )


def _place(notebook: dict[str, Any]) -> str:
    """Where a run stopped, counting the cells of the notebook as its author sees it."""
    added = {"injected-parameters", "papermill-error-cell-tag"}
    cells = [c for c in notebook["cells"] if not added & set(c["metadata"].get("tags", []))]
    for number, cell in enumerate(cells, 1):
        if cell["metadata"].get("papermill", {}).get("status") in ("failed", "running"):
            first_line = "".join(cell["source"]).partition("\n")[0]
            return f" in cell {number} (`{first_line}`)"
    return ""


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Workers started in this block never see Ctrl-C, and so print no traceback of their own."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # starting it would let the signal through again
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def execute_all(tasks: list[Task], jobs: int, label: str) -> Iterator[Outcome]:
    """Run tasks in parallel through joblib, with a progress bar, and yield each as it ends."""
    from joblib import Parallel, delayed, effective_n_jobs
    from tqdm import tqdm

    if tasks:
        workers = min(effective_n_jobs(jobs), len(tasks))
        parallel = Parallel(workers, return_as="generator_unordered", batch_size=1)
        # Ctrl-C kills the workers outright, so this process clears up after them.
        with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            with _interrupts_held():
                outcomes = parallel(delayed(execute)(task, None, scratch) for task in tasks)
            yield from tqdm(outcomes, label, len(tasks), unit="run", disable=None)


def save_json(path: Path, content: Any) -> None:
    """Write a notebook or a result, whole or not at all."""
    with atomic_path(path) as scratch:
        scratch.write_text(json.dumps(content, indent=1), encoding="utf-8")


def recorded(notebook: dict[str, Any], field: str) -> list[dict[str, Any]]:
    """What a run stored with `record`, `claim` or `show`: field "record", "claim" or "figure"."""
    return [
        {**note, "png": output["data"].get("image/png")} if "figure" in note else note
        for cell in notebook["cells"]
        for output in cell.get("outputs", [])
        if (note := output.get("metadata", {}).get("dtcore", {})).get(field)
    ]

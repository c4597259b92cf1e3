"""Running a submission so that a runaway cell costs only the marks that depend on it."""

import re
from contextlib import suppress
from copy import deepcopy
from subprocess import DEVNULL
from tempfile import TemporaryDirectory
from textwrap import shorten
from threading import Event, Thread
from typing import Any

import psutil
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat import NotebookNode
from nbformat.v4 import new_output
from nbgrader.preprocessors import Execute
from nbgrader.utils import is_grade, is_solution
from traitlets import Float

from dtcore.commands.coursework.cells import grade_id
from dtcore.commands.kernel_sockets import socket_options

STOPPED = "CellStopped"
MOST_STOPS = 10
LARGEST_OUTPUT = 20 * 2**20
# Errors that a student may never have seen: cells run out of order, a file or package of their own.
CIRCUMSTANCES = {
    "NameError",
    "ImportError",
    "ModuleNotFoundError",
    "FileNotFoundError",
    "StdinNotImplementedError",
    "MemoryError",
}


def mishaps(executed: NotebookNode) -> list[str]:
    """What may have cost marks in an executed notebook, apart from wrong and blank answers."""
    notes, unwritten = [], ""
    for cell in executed.cells:
        name = grade_id(cell)
        for output in cell.get("outputs", []):
            error = output.get("ename")
            if error == STOPPED:
                notes.append(output.evalue)
            elif error == "NotImplementedError" and is_solution(cell):
                unwritten += cell.source
            elif error in CIRCUMSTANCES and name:
                missing = re.match(r"name '(\w+)'", output.evalue)
                if not (missing and f"# {missing[1]} = ..." in unwritten):
                    notes.append(f"{error} in grading: {shorten(output.evalue, 200)}")
            elif output.get("name") == "stderr" and is_grade(cell) and not is_solution(cell):
                notes.append(f"{name} has 0 because it printed a warning")
    return list(dict.fromkeys(notes))


class GuardedExecute(Execute):
    """nbgrader's executor, with limits on memory and output, and a fresh start after a crash.

    A cell that takes the kernel down is given an error, and the notebook is run again without it.
    This contains accidents. It is no sandbox.
    """

    memory = Float(2.0, help="Gigabytes that one notebook may use.").tag(config=True)

    def preprocess(self, nb: NotebookNode, resources: Any = None, km: Any = None) -> Any:
        self.stopped: dict[int, str] = {}
        self.shutdown_kernel = "immediate"
        self.record_timing = False
        while True:
            self.running: int | None = None
            try:
                with TemporaryDirectory() as self.sockets:
                    return super().preprocess(deepcopy(nb), resources)
            except (DeadKernelError, CellTimeoutError):
                if self.running is None:
                    raise
                self.stopped[self.running] = self.reason or "crashed Python"

    def create_kernel_manager(self) -> Any:
        manager = super().create_kernel_manager()
        for name, value in socket_options(self.sockets).items():
            setattr(manager, name, value)
        return manager

    def start_new_kernel(self, **options: Any) -> None:
        super().start_new_kernel(stdout=DEVNULL, stderr=DEVNULL, **options)

    def preprocess_cell(self, cell: NotebookNode, resources: Any, index: int) -> Any:
        if cell.cell_type != "code":
            return cell, resources
        if index not in self.stopped and len(self.stopped) < MOST_STOPS:
            self._run_watched(cell, resources, index)
        if index in self.stopped or len(self.stopped) >= MOST_STOPS:
            reason = self.stopped.get(index, f"was not run, after {MOST_STOPS} had to be stopped")
            text = f"a cell {reason}"
            cell.outputs = [new_output("error", ename=STOPPED, evalue=text, traceback=[text])]
        return cell, resources

    def _run_watched(self, cell: NotebookNode, resources: Any, index: int) -> None:
        self.running, self.reason, self.printed = index, "", 0
        finished = Event()
        watchdog = Thread(target=self._watch, args=(self.km.provisioner.pid, finished), daemon=True)
        watchdog.start()
        too_long = f"ran for more than {self.timeout} s"
        try:
            super().preprocess_cell(cell, resources, index)
        except CellTimeoutError:
            self.reason = self.reason or too_long
            raise
        finally:
            finished.set()
            watchdog.join()
        if self.reason:
            raise DeadKernelError(self.reason)
        if any(output.get("ename") == "CellTimeoutError" for output in cell.outputs):
            self.stopped[index] = too_long

    def _watch(self, pid: int, finished: Event) -> None:
        while not finished.wait(0.1):
            family, used = [], 0
            with suppress(psutil.Error):
                kernel = psutil.Process(pid)
                family = [kernel, *kernel.children(recursive=True)]
            for process in family:
                # On macOS a child that has ended cannot be measured; the rest must still count.
                with suppress(psutil.Error):
                    used += process.memory_info().rss
            if used > self.memory * 1e9:
                self.reason = f"used more than {self.memory:g} GB of memory"
            if self.reason:
                for process in family:
                    with suppress(psutil.Error):
                        process.kill()

    def on_cell_executed(self, **details: Any) -> None:
        super().on_cell_executed(**details)
        # After exit() the kernel lingers, and the next cell would take the blame.
        requests = details["execute_reply"]["content"].get("payload", [])
        if any(request.get("source") == "ask_exit" for request in requests):
            self.reason = "called exit()"

    def output(self, outs: Any, msg: dict[str, Any], *place: Any) -> Any:
        self.printed += len(str(msg["content"]))
        if self.printed <= LARGEST_OUTPUT:
            return super().output(outs, msg, *place)
        self.reason = "printed more than 20 MB"
        return None

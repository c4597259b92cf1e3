"""What the assignments' tests are written with."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from types import FrameType

import numpy as np
from numpy.typing import ArrayLike

from dtcore.project import PACKAGE


@contextmanager
def own_work() -> Iterator[None]:
    """Fail if the block runs any of dtcore, under whatever name it was imported.

    Warnings are printed as ordinary output, because nbgrader fails a test that writes to stderr.
    """
    library, called, warnings = f"{PACKAGE}{os.sep}", [], io.StringIO()

    def watch(frame: FrameType, event: str, _: object) -> None:
        file = frame.f_code.co_filename
        if event == "call" and file.startswith(library) and file != __file__:
            called.append(frame.f_code.co_name)

    previous = sys.getprofile()
    try:
        with redirect_stderr(warnings):
            sys.setprofile(watch)
            yield
    finally:
        sys.setprofile(previous)
        print(warnings.getvalue(), end="")
    if called:
        raise AssertionError("this step calls dtcore; write it yourself, with NumPy and SciPy")


def expect(got: ArrayLike, wanted: ArrayLike, hint: str, tolerance: float = 1e-6) -> None:
    """Fail with ``hint`` unless ``got`` has the shape and values of ``wanted``.

    The message never holds the wanted values, so feedback does not give a hidden test away.
    """
    if got is None:
        raise AssertionError(f"got None; is a return missing? ({hint})")
    if np.shape(got) != np.shape(wanted):
        raise AssertionError(f"got shape {np.shape(got)}, expected {np.shape(wanted)} ({hint})")
    if not np.allclose(got, wanted, rtol=tolerance, atol=tolerance):
        raise AssertionError(hint)

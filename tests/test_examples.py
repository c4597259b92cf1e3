"""Every entry of the API says what it gives, and has an example that runs."""

import doctest
import inspect

import numpy as np
import pytest

import dtcore as dt

WRITERS = {"save_model", "write_video"}


@pytest.mark.parametrize("name", dt.__all__)
def test_the_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    entry, runner = getattr(dt, name), doctest.DocTestRunner(verbose=False)
    assert inspect.isclass(entry) or name in WRITERS or "Returns\n" in entry.__doc__
    for example in doctest.DocTestFinder().find(entry, globs={"np": np, "dt": dt}):
        runner.run(example)
    assert runner.tries and not runner.failures

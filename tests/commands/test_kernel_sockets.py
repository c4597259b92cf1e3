import os
import tempfile
from pathlib import Path

import pytest
from nbformat.v4 import new_code_cell, new_notebook

from dtcore.commands.coursework.execution import GuardedExecute


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs Unix sockets")
@pytest.mark.parametrize("depth, transport", [(0, "ipc"), (120, "tcp")])
def test_grading_takes_a_port_only_if_a_socket_path_is_too_long(monkeypatch, depth, transport):
    code = "print(get_ipython().kernel.parent.transport, end='')"
    with tempfile.TemporaryDirectory("x" * depth, dir="/tmp") as folder:
        monkeypatch.setattr(tempfile, "tempdir", folder)
        notebook = new_notebook(cells=[new_code_cell(code)])
        notebook, _ = GuardedExecute(kernel_name="python3").preprocess(notebook, {})
        assert not any(Path(folder).iterdir())
    assert notebook.cells[0].outputs[0].text == transport

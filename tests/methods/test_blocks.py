import os

import pytest
from threadpoolctl import ThreadpoolController

from dtcore.methods import blocks


@pytest.mark.parametrize(("asked", "expected"), [("", 6), ("2", 2)])
def test_every_core_is_used_when_no_blas_is_seen(monkeypatch, asked, expected):
    nothing = ThreadpoolController().select(user_api="none")
    monkeypatch.setattr(blocks, "_libraries", lambda _: nothing)
    monkeypatch.setattr(os, "cpu_count", lambda: 6)
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    with blocks.serial_blas() as cores:
        assert cores == expected

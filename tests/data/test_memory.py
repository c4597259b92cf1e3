import re

import pytest

from dtcore.data.video import memory
from dtcore.data.video.memory import Work, check_fits


@pytest.mark.parametrize(
    "shape, work, options",
    [
        ((50_000, 24, 32, 3), Work(per_frame=20_000), ["stop"]),
        ((31, 1080, 1920, 3), Work(per_pixel=700), ["size"]),
        ((200, 360, 640, 3), Work(15_000, 400, 12), ["size", "stop"]),
    ],
)
def test_advice_leaves_room_for_the_work(monkeypatch, shape, work, options):
    monkeypatch.setattr(memory, "_available", lambda: 6e8)
    with pytest.raises(ValueError, match="to work on") as refusal:
        check_fits("v", shape, 1, 0, work)
    advice = dict(re.findall(r"--(size|stop) ([\dx]+)", str(refusal.value)))
    assert list(advice) == options
    for option, value in advice.items():
        T, H, W = (
            (shape[0], *map(int, value.split("x")))
            if option == "size"
            else (int(value), *shape[1:3])
        )
        assert 3e8 < T * H * W * (3 + work[2]) + T * work[0] + H * W * work[1] <= 6e8

import numpy as np
import pytest

from dtcore.data.datasets.splices import Shot, splice

CLIPS = {"a": np.arange(20).reshape(20, 1, 1), "b": -np.arange(9).reshape(9, 1, 1)}


def test_one_clip_at_one_speed_is_one_event():
    film = splice(CLIPS, [Shot("a", 0, 2), Shot("b", 1, 1), Shot("a", 4, 3, 2), Shot("a", 9, 1)])
    assert film.video.ravel().tolist() == [0, 1, -1, 4, 6, 8, 9]
    assert film.labels.tolist() == [0, 0, 1, 2, 2, 2, 0]
    assert film.names == ("a", "b", "a ×2")


@pytest.mark.parametrize(
    ("shots", "cause"),
    [([], "one frame shape"), ([Shot("c", 0, 1)], "among"), ([Shot("b", 0, 6, 2)], "runs past")],
)
def test_bad_shots_name_their_cause(shots, cause):
    with pytest.raises(ValueError, match=cause):
        splice(CLIPS, shots)

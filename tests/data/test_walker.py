import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation

from dtcore.data.gait_sets import captured_gaits, wearable_gaits
from dtcore.data.simulators.skeleton import JOINTS, accelerometers, follow, project
from dtcore.data.simulators.walker import GAITS, walker


def bone(motion, a, b):
    return np.linalg.norm(motion[:, JOINTS.index(a)] - motion[:, JOINTS.index(b)], axis=1)


@pytest.mark.parametrize("gait", GAITS)
def test_bones_keep_their_length(gait):
    for subject in range(10):
        motion = walker(gait, subject)
        for ends in [("hip", "knee"), ("knee", "ankle"), ("ankle", "toe"), ("shoulder", "elbow")]:
            assert np.ptp(bone(motion, *(f"right {end}" for end in ends))) < 0.005


@pytest.mark.parametrize("gait", GAITS)
def test_only_a_runner_leaves_the_ground(gait):
    toes = walker(gait, fps=120, n_frames=400)[:, [JOINTS.index("left toe"), -1]]
    airborne = np.diff(toes, axis=0).any(axis=2).all(axis=1)
    assert airborne.any() == (gait == "run")


def test_subjects_differ_and_keep_their_build():
    def thigh(*arguments, **options):
        return bone(walker(*arguments, **options), "left hip", "left knee").mean()

    assert thigh("walk", 3) == pytest.approx(thigh("run", 3, seed=1), abs=0.002)
    assert np.std([thigh("walk", subject) for subject in range(10)]) > 0.015
    assert_array_equal(walker("run", 3), walker("run", 3))


def test_following_removes_place_and_heading():
    motion = walker("walk")
    turned = motion @ Rotation.from_euler("y", 2).as_matrix() + [5, 1, -3]
    assert_allclose(follow(turned, 30), follow(motion, 30), atol=1e-9)
    assert np.abs(follow(motion, 30)[:, 0]).max() < 0.15


def test_a_camera_twice_as_far_sees_half_the_size():
    assert_allclose(project(np.array([1.0, 2, 0]), distance=10), [0.5, 1])
    assert_allclose(project(np.array([0.0, 2, 1]), azimuth=90), [-1, 2])


def test_sensors_at_rest_read_gravity():
    readings = accelerometers(walker("run")[[0, 0, 0]], 25).reshape(5, 3)
    assert_allclose(np.linalg.norm(readings, axis=1), 9.81)


def test_stand_ins_say_that_they_are_simulated():
    for data, channels in [(captured_gaits("simulated"), 8), (wearable_gaits("simulated"), 15)]:
        assert data.origin.kind == "simulated"
        assert {track.shape[1] for track in data.tracks} == {channels}

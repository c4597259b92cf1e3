import numpy as np
import pytest
from scipy.spatial.distance import cdist

from dtcore.data.datasets.registry import entries
from dtcore.data.gait_sets import captured_gaits, filmed_walkers, wearable_gaits
from dtcore.methods.recognition.track_features import track_features


def circling(n_samples, rate=0.3, lead=1.5):
    return np.sin(rate * np.arange(n_samples)[:, None] + [0, lead])


def accuracy_on_strangers(data):
    features = [track_features(track) for track in data.tracks]
    apart = np.where(data.subjects[:, None] == data.subjects, np.inf, cdist(features, features))
    return np.mean(data.gaits[apart.argmin(axis=1)] == data.gaits)


def test_scale_offset_and_drift_do_not_matter():
    track = np.random.default_rng(0).normal(size=(90, 3))
    moved = 1e50 * (track + 5 + np.outer(np.arange(90), [1, -2, 0]))
    np.testing.assert_allclose(track_features(moved), track_features(track), atol=1e-6)


def test_rhythm_and_phase_matter_more_than_length():
    tracks = [circling(200), circling(3000), circling(200, rate=0.45), circling(200, lead=-1.5)]
    reference, *others = map(track_features, tracks)
    longer, faster, reversed_lead = cdist([reference], others)[0]
    assert 3 * longer < min(faster, reversed_lead)


@pytest.mark.parametrize("track", [np.arange(9), np.eye(20, 30, dtype=bool), circling(40) * [1, 0]])
def test_degenerate_tracks_have_finite_features(track):
    assert np.isfinite(track_features(track)).all()


def test_recognises_simulated_gaits_from_varying_views():
    assert accuracy_on_strangers(filmed_walkers(seed=5)) >= 0.9


@pytest.mark.parametrize(("name", "load"), [("imu", wearable_gaits), ("mocap", captured_gaits)])
def test_recognises_real_gaits(real_file, name, load):
    for entry in entries(name):
        real_file(entry.file)
    assert accuracy_on_strangers(load("real")) >= 0.97

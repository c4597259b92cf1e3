from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.linalg import orthogonal_procrustes
from scipy.ndimage import gaussian_filter

import dtcore as dt
from dtcore.methods.recognition import distance_matrix as blocks
from tests.oracles.distances import (
    gaussian_divergences,
    gaussian_of,
    in_basis,
    kernel_martin,
    random_model,
)


def video(seed, length=30):
    noise = np.random.default_rng(seed).standard_normal((length, 5, 6))
    return 100 + (5 + seed) * gaussian_filter(noise, (1, 1, 1))


def texture(seed, order=3):
    return dt.fit_texture(video(seed), order)


def track_model(seed, order=3):
    rng = np.random.default_rng(seed)
    root = rng.standard_normal((4, 6))
    return replace(random_model(seed, order), R=root @ root.T, mean=rng.standard_normal(4))


def both(a, b, **options):
    return dt.kl_divergence(a, b, **options), dt.bhattacharyya_distance(a, b, **options)


@pytest.mark.parametrize("horizon", [1, 4])
@pytest.mark.parametrize("make", [texture, track_model])
def test_equals_the_gaussians_written_out(make, horizon):
    a, b = make(0, 2), make(1, 3)
    expected = gaussian_divergences(gaussian_of(a, horizon), gaussian_of(b, horizon))
    assert both(a, b, horizon=horizon) == pytest.approx(expected, rel=1e-6)
    assert both(a, a, horizon=horizon) == pytest.approx((0, 0), abs=1e-6)


def test_state_space_equals_the_gaussians_of_the_aligned_states():
    a, b = texture(0), texture(1)
    turned = orthogonal_procrustes(a.C, b.C)[0].T

    def states(model, C):
        bare = SimpleNamespace(A=model.A, Q=model.Q, C=C, R=np.zeros(3), mean=np.zeros(3))
        return gaussian_of(bare, 4)

    expected = gaussian_divergences(states(a, turned), states(b, np.eye(3)))
    assert both(a, b, horizon=4, space="state") == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("space", ["image", "state"])
def test_the_basis_and_the_class_change_nothing(space):
    a, b = track_model(0), track_model(1)
    moved = in_basis(a, np.random.default_rng(0).standard_normal((3, 3)))
    other = SimpleNamespace(A=moved.A, C=moved.C, K=moved.K, R=a.R, mean=a.mean)
    assert both(other, b, space=space) == pytest.approx(both(a, b, space=space), rel=1e-6)


def test_a_singular_driving_noise():
    a, b = replace(texture(0), Q=np.diag([1.0, 0, 0])), texture(1)
    expected = gaussian_divergences(gaussian_of(b, 5), gaussian_of(a, 5))
    assert both(b, a) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("make", [texture, track_model])
@pytest.mark.parametrize("space", ["image", "state"])
def test_the_matrices_hold_the_pairs(make, space, monkeypatch):
    monkeypatch.setattr(blocks, "VALUES_PER_BLOCK", 30_000)
    models = [make(seed, 3 if space == "state" else 2 + seed % 2) for seed in range(5)]
    kl, bhattacharyya = np.array([[both(a, b, space=space) for b in models] for a in models]).T
    for name, expected in [("kl", (kl + kl.T) / 2), ("bhattacharyya", bhattacharyya)]:
        metric = name + "-state" * (space == "state")
        np.testing.assert_allclose(dt.distance_matrix(models, metric=metric), expected, atol=1e-5)
        across = dt.distance_matrix(models[:2], models, metric=metric)
        np.testing.assert_allclose(across, expected[:2], atol=1e-5)


def test_kernel_textures_against_the_kernel_written_out(monkeypatch):
    monkeypatch.setattr(blocks, "VALUES_PER_BLOCK", 250_000)
    models = dt.fit_models([video(seed, 25 + seed) for seed in range(4)], 3, kernel=True)
    expected = [[0 if a is b else kernel_martin(a, b) for b in models] for a in models]
    np.testing.assert_allclose(dt.distance_matrix(models, metric="kernel-martin"), expected, 1e-4)


def test_a_kernel_texture_has_the_components_of_kernel_pca():
    from sklearn.decomposition import KernelPCA

    model = dt.fit_kernel_texture(video(0), 3)
    theirs = KernelPCA(3, kernel="rbf", gamma=0.5).fit(model.frames.reshape(30, -1))
    expected = theirs.eigenvectors_ / np.sqrt(theirs.eigenvalues_)
    np.testing.assert_allclose(abs(model.weights), abs(expected), atol=1e-5)


def test_refusals_name_the_cause():
    a = texture(0)
    for other, options, message in [
        (replace(a, A=2 * np.eye(3)), {}, "unstable"),
        (texture(1, 2), {"space": "state"}, "one order"),
        (a, {"space": "pixel"}, "space must be"),
        (a, {"horizon": 10**6}, "shorten the horizon"),
        (dt.fit_texture(video(0, 4), 3), {"space": "state"}, "singular"),
        (a, {"horizon": 0}, "horizon"),
        (SimpleNamespace(A=a.A, C=a.C), {}, "noise"),
        (random_model(0, n_outputs=30), {}, "one kind"),
    ]:
        with pytest.raises(ValueError, match=message):
            dt.kl_divergence(a, other, **options)
    with pytest.raises(ValueError, match="fit_kernel_texture"):
        dt.distance_matrix([a, a], metric="kernel-martin")
    with pytest.raises(ValueError, match="at most 29"):
        dt.fit_kernel_texture(video(0), 30)

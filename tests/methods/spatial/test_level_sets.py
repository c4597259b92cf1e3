import numpy as np
import pytest

from dtcore.methods.spatial.level_sets import divergence, evolve, gradient, starting_circles

RADIUS = np.hypot(*(np.indices((64, 64)) - 31.5))


def test_curvature_of_a_cone_is_one_over_the_radius():
    ring, slopes = (RADIUS > 15) & (RADIUS < 25), gradient(RADIUS)
    curvature = divergence(slopes / (np.hypot(*slopes) + 1e-12))
    assert curvature[ring] == pytest.approx(1 / RADIUS[ring], rel=0.08)


@pytest.mark.parametrize(("weight", "survives"), [(1, True), (12, False)])
def test_a_disc_survives_only_if_its_area_pays_for_its_outline(weight, survives):
    # It saves πr² and costs 2λ · 2πr, so it cannot pay beyond λ = r / 4.
    disc = RADIUS < 10
    misfits = np.array([disc, ~disc], float)
    found = evolve(
        lambda _: misfits, starting_circles((64, 64)), 2, weight=weight, max_iterations=500
    )
    assert found.converged
    assert found.labels.sum() == pytest.approx(disc.sum() * survives, abs=25)


@pytest.mark.parametrize("n_regions", [2, 3, 4, 12])
def test_every_region_gets_a_circle(n_regions):
    assert len(np.unique(starting_circles((64, 80), n_regions))) == n_regions

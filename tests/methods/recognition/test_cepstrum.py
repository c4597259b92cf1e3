import numpy as np
import pytest

from dtcore import cepstral_distance, martin_distance
from tests.oracles.distances import cepstral_by_fourier, random_model, scalar_model

RINGING = [0.995 * np.exp(0.3j), 0.995 * np.exp(-0.3j)]
CASES = {
    "pure AR": (([0.9, -0.4, 0.3], []), ([0.2, 0.6, -0.7], [])),
    "pure MA against pure AR": (([], [0.5, -0.2]), ([0.8, 0.1], [])),
    "repeated poles": (([0.8] * 4, [0.1]), ([0.6] * 3, [-0.3] * 2)),
    "unequal orders": (([0.5], []), ([0.9, 0.2, -0.6, 0.4], [0.3, -0.8])),
    "near the circle": (([0.995], []), (RINGING, [-0.995])),
    "repeated near the circle": (([0.995] * 2, []), ([-0.995] * 2, [])),
    "three times near the circle": (([0.995] * 3, []), ([0.9] * 3, [0.5])),
    "pole at the other's zero": (([0.9, 0.5], [0.2, -0.3]), ([0.7, 0.1], [0.5, -0.6])),
    "each the other's inverse": (([0.9, 0.5], [0.2, -0.3]), ([0.2, -0.3], [0.9, 0.5])),
    "shared pole": (([0.9, 0.5], [0.2]), ([0.9, 0.1], [0.2])),
    "cancelling within a model": (([0.9, 0.5], [0.5]), ([0.3], [])),
}


@pytest.mark.parametrize("case", CASES)
def test_eqs_9_and_10_agree_with_the_log_spectrum(case):
    a, b = (scalar_model(*roots) for roots in CASES[case])
    expected = cepstral_by_fourier(*CASES[case])
    assert cepstral_distance(a, b) == pytest.approx(expected, abs=1e-7)
    assert martin_distance(a, b) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("distance", [cepstral_distance, martin_distance])
def test_reference_values(distance):
    for one, other, squared in [
        (([0.5],), ([0.9],), 0.752739277762),
        (([0.9], [0.3]), ([0.5], [-0.4]), 0.693350798400),
        (*CASES["pole at the other's zero"], 1.245810649946),
    ]:
        found = distance(scalar_model(*one), scalar_model(*other))
        assert found**2 == pytest.approx(squared, abs=1e-11)


@pytest.mark.parametrize("seed", range(20))
def test_random_models(seed):
    a, b = random_model(seed, 1 + seed % 8, 1, 0.99), random_model(seed + 99, 1 + seed % 5, 1)
    assert martin_distance(a, b) == pytest.approx(cepstral_distance(a, b), abs=1e-7)
    assert cepstral_distance(a, a) == 0


def test_refusals_name_the_cause():
    with pytest.raises(ValueError, match="4 outputs"):
        cepstral_distance(random_model(0), random_model(1))
    with pytest.raises(ValueError, match="unstable"):
        cepstral_distance(scalar_model([1.01]), scalar_model([0.5]))

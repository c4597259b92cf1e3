import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import dlsim, lfilter

from dtcore import distance_matrix, n4sid
from dtcore.data.gait_sets import filmed_walkers
from dtcore.data.simulators.walker import GAITS
from tests.oracles.n4sid import (
    held_back_errors,
    mismatch,
    nfoursid_plant,
    nfoursid_poles,
    random_system,
    simulate,
)


@pytest.mark.parametrize(
    ("poles", "zeros"),
    [([0.9], [0.3]), ([0.5], [-0.9]), ([0.995], [0]), ([0.8 + 0.4j, 0.8 - 0.4j], [0.5, -0.4])],
)
def test_recovers_the_order_poles_and_zeros_of_an_arma_signal(poles, zeros):
    noise = np.random.default_rng(1).normal(size=20_000)
    model = n4sid(7 + lfilter(np.poly(zeros), np.poly(poles), 3 * noise))
    assert mismatch(model.poles, poles) < 0.02
    assert mismatch(model.zeros, zeros) < 0.04
    assert model.R[0, 0] == pytest.approx(9, rel=0.05)


def test_recovers_a_system_with_many_outputs():
    truth = random_system(6, 8, seed=0)
    model = n4sid(simulate(truth, 20_000, seed=0))
    assert mismatch(model.poles, truth.poles) < 0.01
    assert_allclose(model.C @ model.K, truth.C @ truth.K, atol=0.05)
    assert_allclose(model.R, truth.R, atol=0.05 * truth.R.max())


def test_agrees_with_nfoursid():
    track = simulate(random_system(4, 3, seed=2), 2000, seed=2)
    assert mismatch(n4sid(track, 4, horizon=6).poles, nfoursid_poles(track, 4, 6)) < 0.01


def test_the_first_state_explains_the_start_of_the_track():
    truth = replace(random_system(2, 3, seed=0), x0=[30, -20])
    model = n4sid(simulate(truth, 3000, seed=0), 2)
    expected = truth.C @ truth.x0
    assert np.linalg.norm(model.C @ model.x0 - expected) < 0.15 * np.linalg.norm(expected)


def test_units_and_offsets_do_not_matter():
    track = simulate(random_system(4, 3, seed=0), 300, seed=0)
    plain, scaled = n4sid(track, 4), n4sid((track + 100) * [1e-40, 1, 1e40], 4)
    assert mismatch(plain.poles, scaled.poles) < 1e-6
    assert mismatch(plain.zeros, scaled.zeros) < 1e-6


def test_copies_of_a_channel_and_constants_change_no_pole():
    truth = random_system(4, 1, seed=1)
    y = simulate(truth, 5000, seed=1)
    assert mismatch(n4sid(np.hstack([y, -2 * y, y, 0 * y + 5]), 4).poles, truth.poles) < 0.03


def test_finds_the_frequency_of_a_short_pure_tone():
    model = n4sid(np.sin(0.3 * np.arange(34)))
    assert mismatch(model.poles, np.exp([0.3j, -0.3j])) < 0.002


def awkward_tracks(n_samples, p):
    rng = np.random.default_rng(n_samples + p)
    t, noise = np.arange(n_samples)[:, None], rng.normal(size=(n_samples, p))
    tone = np.sin(0.2 * t + rng.normal(size=p))
    growth = np.exp(8 * t / n_samples) * tone
    ramps, spike = t ** rng.integers(1, 4, p), (t == 0) * np.ones(p)
    walk, overdifferenced = noise.cumsum(0), np.diff(noise, axis=0, prepend=0)
    others = [noise > 0, (-1) ** t * np.ones(p), spike, spike[::-1], tone.astype(np.float32)]
    return [noise, tone, tone + 1e-4 * noise, growth, ramps, walk, overdifferenced, *others]


@pytest.mark.parametrize("order", [None, 1, 6])
@pytest.mark.parametrize("shape", [(34, 1), (34, 8), (34, 30), (400, 1), (400, 3)])
def test_always_stable_minimum_phase_and_comparable(shape, order):
    models = [n4sid(track, order) for track in awkward_tracks(*shape)]
    for model in models:
        assert np.abs([model.poles, model.zeros]).max() < 1
        assert order in (None, model.order)
    assert (distance_matrix(models) >= 0).all()


def test_a_long_track_is_not_copied():
    track = np.random.default_rng(0).standard_normal((1_000_000, 8), dtype=np.float32)
    n4sid(track[:100], 2)
    tracemalloc.start()
    n4sid(track, 6)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < track.nbytes / 4


@pytest.mark.parametrize(
    ("track", "options", "message"),
    [
        ([], {}, "empty"),
        (np.eye(3, 50), {}, "too few samples"),
        (np.ones((50, 2)), {}, "constant"),
        (np.full(50, np.nan), {}, "NaN"),
        (np.ones((50, 4, 2)), {}, "shape"),
        (np.arange(20), {"order": 0}, "order"),
        (np.arange(20), {"order": 12}, "too high"),
        (np.arange(20), {"horizon": 15}, "horizon must be from"),
        (np.eye(20, 3000), {}, "limit"),
    ],
)
def test_bad_input_is_refused_with_the_cause(track, options, message):
    with pytest.raises(ValueError, match=message):
        n4sid(track, **options)


def test_a_model_of_low_order_finds_the_stride_of_a_gait():
    walks = filmed_walkers().tracks[:10]
    turns = [np.angle(n4sid(track, 2).poles).max() / (2 * np.pi) for track in walks]
    assert 30 * np.median(turns) == pytest.approx(GAITS["walk"].cadence, rel=0.15)


@pytest.mark.parametrize("shape", [(120, 8), (400, 3), (2000, 1)])
def test_noise_on_two_tones_is_not_taken_for_states(shape):
    rng = np.random.default_rng(0)
    t = np.arange(shape[0])[:, None]
    tones = sum(np.sin(rate * t + rng.uniform(0, 6, shape[1])) for rate in (0.15, 0.5))
    assert n4sid(tones + rng.normal(0, 0.1, shape)).order == 4


@pytest.mark.parametrize("shape", [(1000, 300), (300, 300), (200, 100)])
@pytest.mark.parametrize("noise", [0.1, 1])
def test_many_outputs_are_not_taken_for_states(shape, noise):
    rng = np.random.default_rng(0)
    A, states = 0.9 * np.linalg.qr(rng.normal(size=(10, 10)))[0], rng.normal(size=(shape[0], 10))
    for t in range(1, len(states)):
        states[t] += A @ states[t - 1]
    hiss = rng.normal(0, noise, shape)
    assert n4sid(states @ rng.normal(size=(10, shape[1])) + hiss).order == 10
    assert n4sid(hiss).order == 1


def test_recovers_how_inputs_act():
    rng = np.random.default_rng(0)
    truth = replace(random_system(4, 3, 0), B=rng.normal(size=(4, 2)), D=rng.normal(size=(3, 2)))
    u = lfilter([1], [1, -0.7], rng.normal(size=(20_000, 2)), axis=0)
    effect = dlsim((truth.A, truth.B, truth.C, truth.D, 1), u)[1]
    model = n4sid(effect + simulate(truth, len(u), 0), inputs=100 * u + 7)
    assert model.order == 4
    assert_allclose(100 * model.D, truth.D, atol=0.05)
    assert_allclose(100 * model.C @ model.A @ model.B, truth.C @ truth.A @ truth.B, atol=0.15)
    response = model.simulate(300, inputs=100 * u[:300] + 7, noise=False)
    assert np.std(response - effect[:300]) < 0.05 * effect.std()


@pytest.mark.parametrize(("inputs", "cause"), [(np.ones(50), "constant"), (np.arange(9), "a row")])
def test_bad_inputs_are_refused(inputs, cause):
    with pytest.raises(ValueError, match=cause):
        n4sid(np.sin(np.arange(50)), inputs=inputs)


@pytest.mark.parametrize("name", ["dryer", "ballbeam"])
def test_predicts_a_real_plant_as_well_as_nfoursid(name, real_file):
    u, y = np.loadtxt(real_file(f"plants/{name}.dat"), unpack=True)
    model = n4sid(y[:500], 4, inputs=u[:500])
    peer = nfoursid_plant(u[:500], y[:500], 4, horizon=10)
    assert (held_back_errors(model, u, y) < 1.01 * held_back_errors(peer, u, y)).all()
    assert np.abs(model.poles).max() < 1

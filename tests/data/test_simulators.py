from itertools import islice

import numpy as np
import pytest
from scipy import ndimage

from dtcore.data.simulators import SCENES, simulate
from dtcore.data.simulators.fields import sampler
from dtcore.data.simulators.fluid import incompressible
from dtcore.data.simulators.foliage import oscillators
from dtcore.data.simulators.waves import wave_slopes


def best_shift(video, axis):
    """The shift along an axis, in pixels, that best turns each frame into the next."""
    video = video - video.mean(axis=0)
    shifts = np.arange(-10, 11)
    match = [np.mean(np.roll(video[:-1], shift, axis) * video[1:]) for shift in shifts]
    return shifts[np.argmax(match)]


@pytest.mark.parametrize("name", SCENES)
def test_a_seed_fixes_the_take_whatever_the_length(name):
    video = simulate(name, 4, (33, 47))
    assert video.shape == (4, 33, 47, 3) and video.dtype == np.uint8
    assert np.array_equal(simulate(name, 2, (33, 47)), video[:2])
    assert not np.array_equal(simulate(name, 2, (33, 47), seed=1), video[:2])


@pytest.mark.parametrize("name", sorted(set(SCENES) - {"fire"}))
def test_every_part_of_the_frame_moves(name):
    deviation = simulate(name, 40, (32, 32), gray=True).std(axis=0)
    assert deviation.reshape(4, 8, 4, 8).mean(axis=(1, 3)).min() > 3


@pytest.mark.slow
@pytest.mark.parametrize("name", SCENES)
def test_the_first_frames_are_as_bright_and_as_lively_as_later_ones(name):
    takes = np.array([simulate(name, 150, (48, 48), seed=s, gray=True) for s in range(5)], float)
    for measure in (takes, np.abs(np.diff(takes, axis=1))):
        assert measure[:, :10].mean() == pytest.approx(measure[:, 80:].mean(), rel=0.2)


@pytest.mark.parametrize("current", [0.0, 0.7])
def test_waves_obey_deep_water_dispersion(current):
    length = 16.0
    surface = wave_slopes(32, length, 8.0, np.random.default_rng(0), focus=6, current=current)
    slopes = np.array(list(islice(surface, 500))).real
    spectrum = np.abs(np.fft.fft2(slopes.mean(axis=1)))
    for waves_across in (2, 4, 8):
        k = 2 * np.pi * waves_across / length
        # A wave that runs towards +x has frequency -ω at wavenumber +k.
        measured = -2 * np.pi * np.fft.fftfreq(500, 1 / 25)[spectrum[:, waves_across].argmax()]
        assert measured == pytest.approx(np.sqrt(9.81 * k) + current * k, abs=0.16)


@pytest.mark.parametrize("name", ["smoke", "fire"])
def test_hot_gas_rises(name):
    assert best_shift(simulate(name, 30, (128, 128), gray=True), axis=1) < 0


def test_the_river_flows_to_the_right():
    assert best_shift(simulate("river", 30, (128, 128), gray=True), axis=2) > 0


def test_the_vortex_turns_clockwise_and_faster_near_the_drain():
    foam = (simulate("vortex", 60, (160, 160))[..., 0] > 200).astype(float)
    angles = np.radians(np.arange(360))[:, None]
    turns = []
    for radii in (np.arange(30, 42), np.arange(60, 72)):
        ring = [79.5 + radii * np.sin(angles) / 1.15, 79.5 + radii * np.cos(angles)]
        bearings = [ndimage.map_coordinates(frame, ring, order=1).sum(axis=1) for frame in foam]
        turns.append(best_shift(np.array(bearings), axis=1))
    assert turns[0] > turns[1] > 0


def test_fire_is_a_matte_whose_edge_moves():
    video = simulate("fire", 40, (64, 64), gray=True)
    alight = video > 30
    assert np.mean(video == 0) > 0.25
    assert alight.mean(axis=(1, 2)).min() > 0.2
    assert np.mean(alight[0] != alight[-1]) > 0.1


def test_projection_removes_a_gradient_and_keeps_a_swirl():
    y, x = 2 * np.pi * np.indices((32, 32)) / 32
    gradient = np.array([2 * np.cos(2 * y + x), np.cos(2 * y + x)])
    swirl = np.array([3 * np.sin(y + 3 * x), -np.sin(y + 3 * x)])
    assert np.allclose(incompressible(*(gradient + swirl)), swirl, atol=1e-5)


def test_leaves_ring_at_their_own_frequency():
    springs = oscillators(np.full(200, 2.0), 0.05, np.random.default_rng(0))
    motion = np.array(list(islice(springs, 250)))
    power = np.mean(np.abs(np.fft.rfft(motion, axis=0)) ** 2, axis=1)
    assert np.fft.rfftfreq(250, 1 / 25)[power.argmax()] == pytest.approx(2, abs=0.11)
    assert motion.std() == pytest.approx(1, abs=0.1)


def test_sampling_agrees_with_scipy():
    rng = np.random.default_rng(0)
    field, points = rng.random((7, 9)), rng.uniform(-30, 30, (2, 500))
    expected = ndimage.map_coordinates(field, points, order=1, mode="grid-wrap")
    assert np.allclose(sampler(field.shape, *points)(field), expected)


@pytest.mark.parametrize("size", [(32, 500), (500, 32)])
def test_any_proportions_are_filled(size):
    assert simulate("ocean", 1, size, gray=True).shape == (1, *size)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("lava",), "'ocean'"),
        (("ocean", 0), "n_frames"),
        (("ocean", 5, 64), "height, width"),
        (("ocean", 5, (64, 0)), "size"),
        (("ocean", 10**7), "4 GiB"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        simulate(*arguments)

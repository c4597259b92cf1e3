import tracemalloc
from functools import cache

import numpy as np
import pytest
from scipy.signal import lfilter
from threadpoolctl import threadpool_limits

import dtcore as dt
from dtcore.data.composites import blob_mask, compose, double_speed, region_layout, rotated
from dtcore.data.datasets.clips import load_clip
from dtcore.data.datasets.outlines import outlined_clip
from dtcore.data.simulators import simulate
from dtcore.methods.scores import matched_iou
from dtcore.methods.spatial import describe_pixels, ising_regions, local_models, mixture_regions
from dtcore.methods.spatial.ar_regions import ar_misfits, ar_weight, lag_products
from dtcore.methods.spatial.level_sets import starting_circles
from dtcore.methods.spatial.regions import METHODS
from dtcore.methods.spatial.signatures import signature_maps
from tests.oracles.regions import ar_errors, signatures_pixel_by_pixel, whole_patches

SIZE = (64, 64)
BLOB = blob_mask(SIZE)


@cache
def clip(name, n_frames=35, side=64):
    return simulate(name, n_frames, (side, side), gray=True, seed=3)


def ar_noise(pole, seed=0):
    return lfilter([1], [1, -pole], np.random.default_rng(seed).normal(size=(60, *SIZE)), axis=0)


def score(video, truth, **options):
    return matched_iou(dt.segment_regions(video, len(np.unique(truth)), **options).labels, truth)


@pytest.fixture(scope="module")
def scene():
    return compose([clip("ocean"), clip("foliage")], BLOB)


@pytest.mark.parametrize("order", [1, 2, 5])
def test_lag_products_give_the_errors_of_eq_18(order):
    video = ar_noise(0.8)
    misfits = ar_misfits(lag_products(video, order), BLOB[None])[0]
    assert misfits == pytest.approx(ar_errors(video, BLOB, order))


def test_signatures_equal_an_svd_and_a_lyapunov_solve_per_pixel(scene):
    video = scene[:, 20:35, 12:31].astype(float)
    exact = signatures_pixel_by_pixel(video, 6)
    assert whole_patches(signature_maps(video, 6, stride=1)[0]) == pytest.approx(exact, abs=1e-4)
    assert whole_patches(signature_maps(video, 6)[0])[::4, ::4] == pytest.approx(
        exact[::4, ::4], abs=1e-2
    )


def test_signatures_recover_below_a_still_area_and_a_lone_moving_pixel(scene):
    video = scene[:, :30, :13].astype(float)
    video[:, :15] = 0
    video[:, 12, 1] = scene[:, 12, 1]
    found = whole_patches(signature_maps(video, 6, ["centre"], stride=1)[0])
    exact = signatures_pixel_by_pixel(video, 6, first_row=5)
    assert not found[:2].any() and np.isfinite(found).all()
    assert found[5:] == pytest.approx(exact, abs=1e-2)


def test_the_number_of_threads_does_not_matter(scene):
    def results(threads):
        with threadpool_limits(threads):
            yield signature_maps(scene[:, :30, :14], 4, ["centre"], stride=1)[0]
            yield lag_products(scene, 2)
            yield dt.segment_regions(scene).labels

    assert all(map(np.array_equal, list(results(1)), list(results(2))))


@pytest.mark.parametrize("factor", [1, 2])
def test_moments_do_not_depend_on_the_bands(scene, factor, monkeypatch):
    video = scene[:, :59]
    banded = describe_pixels(video, factor)
    monkeypatch.setattr(local_models, "BAND_ROWS", 1000)
    whole = describe_pixels(video, factor)
    np.testing.assert_allclose(banded.errors, whole.errors, atol=1e-4)
    np.testing.assert_allclose(banded.prices, whole.prices, atol=1e-3)


def test_errors_are_those_of_an_autoregression():
    noise = np.random.default_rng(0).normal(size=(2000, 16, 16))
    errors = np.exp(describe_pixels(lfilter([1], [1, -0.5], noise, axis=0)).errors) - 0.1
    # In units of the variance, a difference at lag k has variance 2 (1 - aᵏ).
    assert errors.mean(axis=(0, 1)) == pytest.approx([1, 1, 2.5, 1.875, 2, 2, 2, 2], rel=0.04)


def test_a_boundary_is_cheap_only_between_independent_parts():
    left, right = np.random.default_rng(0).normal(size=(2, 50, 1, 1))
    down, across = describe_pixels(np.where(np.arange(12) < 5, left, right).repeat(9, 1)).prices
    assert across[:, 4].max() < 0.01 and np.delete(across, [4, 11], axis=1).min() > 0.9
    assert down[:-1].min() > 0.9


def test_the_number_of_regions_is_estimated():
    clips = [clip(name) for name in ("ocean", "foliage", "smoke")]
    assert not dt.segment_regions(ar_noise(0.8), None).labels.any()
    for count in 2, 3:
        truth = region_layout(SIZE, count)
        labels = dt.segment_regions(compose(clips[:count], truth), None).labels
        assert labels.max() + 1 == count and matched_iou(labels, truth) > 0.95


def test_large_frames_are_shrunk_and_labelled_at_full_size(scene, monkeypatch):
    monkeypatch.setattr(mixture_regions, "MOST_PIXELS", 1100)
    assert score(scene[:, :63, :61], BLOB[:63, :61]) > 0.85


@pytest.mark.parametrize("n_regions", [2, 3])
def test_gpca_parts_textures_of_low_order_pixel_by_pixel(n_regions):
    rng = np.random.default_rng(0)
    truth = rng.integers(n_regions, size=(20, 20))
    states = rng.normal(size=(n_regions, 30, 2)).cumsum(axis=1)
    video = np.einsum("hwtn,hwn->thw", states[truth], rng.normal(size=(20, 20, 2)))
    for variant in np.copy, *map(VARIANTS.get, ["huge", "tiny", "one channel"]):
        assert score(variant(video), truth, method="gpca") > 0.98


@pytest.mark.slow
@pytest.mark.parametrize(("name", "least"), [("canal", 0.92), ("fire", 0.7), ("flag", 0.85)])
def test_default_on_natural_clips(real_file, name, least):
    real_file("water/canal_001.png"), real_file("video/fire.avi")
    found, truth = outlined_clip(name, "real", size=(180, 240))
    assert score(found.video, truth) > least


@pytest.mark.parametrize("method", ["ar", "signature"])
def test_level_sets_descend_from_a_circle_to_the_region(method):
    truth = blob_mask((128, 128))
    video = compose([clip("ocean", 60, 128), clip("foliage", 60, 128)], truth)
    found = dt.segment_regions(video, method=method)
    assert found.converged and matched_iou(found.labels, truth) > 0.9
    assert np.array_equal(found.history[0], starting_circles(truth.shape))
    assert np.array_equal(found.history[-1], found.labels)
    assert len(found.energy) == len(found.history)


@pytest.mark.parametrize("n_regions", [2, 3])
@pytest.mark.parametrize("smoothness", [0.1, 1, 2, 5, 100])
@pytest.mark.parametrize("method", ["ar", "signature"])
def test_the_energy_falls_and_never_rises(method, smoothness, n_regions):
    # With little to choose between the models, the price of a boundary decides.
    video = compose([clip("ocean"), rotated(clip("ocean"))], BLOB)[:, :40, 24:]
    found = dt.segment_regions(video, n_regions, method=method, smoothness=smoothness)
    assert np.diff(found.energy).max() <= 0 and found.energy[-1] < found.energy[0]


@pytest.mark.parametrize("smoothness", [2, 3, 5])
def test_the_energy_is_eq_18_of_the_history_and_ends_no_worse_than_one_region(smoothness):
    video = compose([clip("ocean"), rotated(clip("ocean"))], BLOB).astype(float)
    weight = smoothness * ar_weight(lag_products(video, 2))

    def energy(labels):
        steps = (np.diff(labels * 1.0, axis=k, append=labels.take([-1], k)) for k in (0, 1))
        regions = [labels == i for i in np.unique(labels)]
        misfit = sum(ar_errors(video, region, 2)[region].sum() for region in regions)
        return 2 * weight * np.hypot(*steps).sum() + misfit

    found = dt.segment_regions(video, method="ar", smoothness=smoothness)
    assert found.energy[::5] == pytest.approx([energy(labels) for labels in found.history[::5]])
    assert found.converged and energy(found.labels) <= 1.001 * energy(0 * found.labels)


def test_an_unfinished_evolution_says_so(scene):
    assert not dt.segment_regions(scene, method="ar", max_iterations=2).converged


def test_only_signatures_see_a_rotation():
    video = compose([clip("ocean", 60, 96), rotated(clip("ocean", 60, 96))], blob_mask((96, 96)))
    assert score(video, blob_mask((96, 96)), method="signature") > 0.9
    assert score(video, blob_mask((96, 96)), method="ar") < 0.7


@pytest.mark.parametrize("method", ["auto", "ar"])
def test_three_regions_of_independent_pixels(method):
    truth = region_layout(SIZE, 3)
    video = compose([ar_noise(pole, seed) for seed, pole in enumerate([0.9, 0.3, -0.5])], truth)
    assert score(video, truth, method=method) > 0.9


def composites(load, names, size, seed):
    """One composite of each kind for each texture; ``load`` gives twice the frames needed."""
    clips = [load(name) for name in names]
    half = [video[: len(video) // 2] for video in clips]
    for i, (whole, video) in enumerate(zip(clips, half, strict=True)):
        blob, turn = blob_mask(size, seed=seed + i), half[i:] + half[:i]
        yield compose([video, rotated(video)], blob), blob
        yield compose([video, double_speed(whole)], blob), blob
        yield compose(turn[:2], blob), blob
        for count in (3, 4):
            layout = region_layout(size, count, seed=seed + i)
            yield compose(turn[:count], layout), layout


def test_default_on_simulated_composites_of_every_kind():
    scenes = composites(lambda n: clip(n, 70), ["ocean", "smoke", "river", "foliage"], SIZE, 0)
    scores = [score(*scene) for scene in list(scenes)[::2]]
    assert np.mean(scores) > 0.9 and min(scores) > 0.8


@pytest.mark.slow
@pytest.mark.parametrize(
    ("side", "n_frames"),
    [pytest.param(64, 35, marks=pytest.mark.xfail(reason="the mean is 0.899")), (220, 120)],
)
def test_default_on_real_composites_of_every_kind(real_file, side, n_frames):
    names, size = ["sea", "boiling", "grass", "fountain"], (side, side)
    for name in names:
        real_file(f"video/{name}.avi")

    def load(name):
        return load_clip(name, "real", size=size, n_frames=2 * n_frames, gray=True).video

    scores = [score(*scene) for scene in composites(load, names, size, 10)]
    assert np.mean(scores) > 0.9


def test_a_region_may_have_two_parts():
    truth = blob_mask(SIZE, centre=(0.27, 0.27), radius=0.17)
    truth |= blob_mask(SIZE, centre=(0.72, 0.72), radius=0.17)
    assert score(compose([clip("ocean"), clip("river")], truth), truth) > 0.95


@pytest.mark.parametrize(
    "shape",
    [
        lambda y, x: abs(x + 3 * np.sin(y / 8) + 6) < 3,
        lambda y, x: abs(np.hypot(y, x) - 17) < 3,
    ],
    ids=["stripe", "ring"],
)
def test_a_region_may_cut_the_other_in_two(shape):
    truth = shape(*np.indices(SIZE) - 32)
    assert score(compose([clip("ocean"), clip("river")], truth), truth) > 0.95


@pytest.mark.parametrize("blur", [1, 2.5])
def test_a_blurred_boundary_is_found(blur):
    from scipy.ndimage import gaussian_filter

    truth = blob_mask((96, 96))
    alpha = gaussian_filter(1.0 * truth, blur)
    video = (1 - alpha) * clip("ocean", 60, 96) + alpha * clip("foliage", 60, 96)
    assert score(video, truth) > 0.85


def test_a_rectangle_on_the_grid_of_a_codec_is_kept_to_the_pixel():
    truth = np.pad(np.ones((32, 24), bool), ((8, 24), (24, 16)))
    assert score(compose([clip("ocean"), clip("river")], truth), truth) > 0.999


@pytest.mark.slow
def test_the_blocks_of_a_codec_are_no_region(real_file):
    video = dt.read_video(real_file("video/lights.avi"), gray=True, stop=60)
    lamps = video.mean(axis=0) > 2 * np.median(video)
    assert score(video, lamps) > 0.7


VARIANTS = {
    "huge": lambda v: v.astype(float) * 1e90,
    "tiny": lambda v: v.astype(float) * 1e-90,
    "offset": lambda v: v.astype(float) + 1e12,
    "int8": lambda v: (v.clip(0, 255) - 128).astype(np.int8),
    "float16": lambda v: v.astype(np.float16),
    "one channel": lambda v: np.stack([0 * v, 0 * v, v], axis=-1),
}


@pytest.mark.parametrize("method", ["auto", "ar", "signature"])
@pytest.mark.parametrize("variant", VARIANTS)
def test_scale_dtype_and_colour_do_not_matter(scene, method, variant):
    scene = scene[:, 8:48, 24:]
    plain = dt.segment_regions(scene, method=method).labels
    assert score(VARIANTS[variant](scene), plain, method=method) > 0.95


@pytest.mark.parametrize("method", METHODS)
def test_letterbox_bars_are_no_region(scene, method):
    scene = scene[:, 8:48, 24:]
    labels = dt.segment_regions(np.pad(scene, ((0, 0), (12, 12), (0, 0))), method=method).labels
    assert np.array_equal(labels[12:-12], dt.segment_regions(scene, method=method).labels)


@pytest.mark.parametrize("background", ["flat", "textured"])
def test_a_still_background_is_a_region(background):
    still = clip("foliage")[0] * (background == "textured")
    assert score(np.where(BLOB, clip("ocean"), still), BLOB) > 0.95


def test_boolean_video_and_repeated_frames(scene):
    assert score(scene > 128, BLOB) > 0.9
    assert score(scene.repeat(2, axis=0), BLOB) > 0.95


@pytest.mark.parametrize("method", ["auto", "ar", "gpca"])
def test_the_smallest_video_and_a_single_moving_pixel_give_labels(method):
    video = np.zeros((5, 8, 8))
    video[2, 3, 3] = 1
    for frames in video, np.random.default_rng(0).random((5, 8, 8)).cumsum(1).cumsum(2):
        labels = dt.segment_regions(
            frames, 12, method=method, order=None if method == "auto" else 2
        ).labels
        assert labels.shape == (8, 8) and 0 <= labels.min() <= labels.max() < 12


@pytest.mark.parametrize("method", ["auto", "ar"])
def test_a_long_video_is_never_copied_whole(scene, method):
    video = np.tile(scene, (40, 1, 1))
    dt.segment_regions(scene, method=method)  # imports allocate too
    tracemalloc.start()
    result = score(video, BLOB, method=method)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result > 0.8 and peak < video.nbytes / 2


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda v: v[:0], {}, "empty"),
        (lambda v: v[:1], {}, "too few frames"),
        (lambda v: 0 * v, {}, "constant"),
        (lambda v: v * np.nan, {}, "NaN"),
        (lambda v: v[0], {}, "shape"),
        (lambda v: np.stack([v] * 4, axis=-1), {}, "RGBA"),
        (lambda v: v[:, :4], {}, "at least 8 x 8"),
        (lambda v: v[:, :9], {"method": "signature"}, "at least 11 x 11"),
        (np.copy, {"n_regions": 1}, "at least 2"),
        (np.copy, {"n_regions": 500}, "at most 12"),
        (np.copy, {"method": "snakes"}, "one of"),
        (np.copy, {"method": "ar", "n_regions": None}, "only the default"),
        (np.copy, {"method": "gpca", "smoothness": 2}, "no contour"),
        (np.copy, {"method": "gpca", "order": 20, "n_regions": 9}, "lower the order"),
        (np.copy, {"order": 2}, "need method"),
        (np.copy, {"method": "ar", "order": 40}, "at most 30"),
        (np.copy, {"method": "ar", "smoothness": 0}, "positive"),
        (np.copy, {"method": "ar", "smoothness": 1e308}, "smoothness"),
        (np.copy, {"smoothness": True}, "smoothness"),
        (np.copy, {"max_iterations": -5}, "max_iterations"),
        (np.copy, {"method": "ar", "start": np.zeros(SIZE)}, "every label"),
    ],
)
def test_bad_input_is_refused(scene, change, options, message):
    with pytest.raises(ValueError, match=message):
        dt.segment_regions(change(scene), **options)


def test_ising_descriptors_see_a_grain_that_brightness_does_not():
    noise = np.random.default_rng(0).normal(size=(2, 20, *SIZE))
    video = np.where(BLOB, noise[0, :, :1], noise[1, :, :, :1])  # upright and level stripes
    assert matched_iou(ising_regions(video).labels, BLOB) > 0.85  # the window is 5 pixels wide

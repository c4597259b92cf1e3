import tracemalloc

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import dtcore as dt
from dtcore.data.datasets.crossings import crossing
from dtcore.data.simulators import simulate
from dtcore.data.simulators.bird import LEAVES, RETURNS, bird_on_water
from dtcore.methods.scores import iou
from dtcore.methods.spatiotemporal import moving_objects
from tests.oracles.moving import ar_texture, disc

FLOCK = [(y, x + y % 7) for y in (8, 24, 40, 56) for x in (2, 26)]
SHAPE = (30, 48, 64)
METHODS = ["auto", "window", "gpca", "recursive"]


def two_dynamics(masks, seed=0):
    """Regions that no single frame tells apart."""
    inside = ar_texture([0, -0.9], masks.shape, seed)
    return np.where(masks, inside, ar_texture([1.6, -0.9], masks.shape, seed + 100))


@pytest.fixture(scope="module")
def scene():
    masks = disc(SHAPE, (22, 20), (26, 42), 13)
    return two_dynamics(masks), masks


@pytest.fixture(scope="module")
def water():
    return simulate("ocean", 40, (64, 80), seed=1)


@pytest.mark.parametrize("method", METHODS[1:])
def test_every_paper_method_follows_a_region_that_differs_only_in_dynamics(scene, method):
    video, masks = scene
    before = video.copy()
    labels = dt.segment_moving(video, method=method).labels
    assert labels.shape == SHAPE and labels.dtype == np.uint8
    assert iou(labels, masks) > 0.8
    assert np.array_equal(video, before)


def test_recursive_keeps_one_region_where_batch_invents_a_second():
    masks = disc((60, 48, 64), (24, 24), (24, 130), 13)
    video, absent = two_dynamics(masks), slice(40, 60)
    assert not masks[absent].any()
    assert dt.segment_moving(video, method="gpca").labels[absent].mean() > 0.2
    assert dt.segment_moving(video, method="recursive").labels[absent].mean() < 0.02


@pytest.mark.parametrize("seed", range(2))
def test_an_object_is_found_on_any_course_and_nothing_before_it_enters(water, seed):
    rng = np.random.default_rng(seed)
    paint = rng.uniform(150, 250, 3) + rng.normal(0, 8, (1, *water.shape[1:]))
    course = {"start": (rng.uniform(0.3, 0.7), -0.6), "end": (rng.uniform(0.3, 0.7), 0.8)}
    video, masks = crossing(water, paint.repeat(len(water), 0), seed=seed, **course)
    labels = dt.segment_moving(video).labels
    assert iou(labels, masks) > 0.8
    assert not labels[: masks.any(axis=(1, 2)).argmax() - 1].any()


def test_a_slow_object_that_never_uncovers_its_middle_is_found_whole(water):
    masks = disc(water.shape[:3], (32, 32), (32, 48), 12)
    assert masks.all(0).any()
    assert iou(dt.segment_moving(np.where(masks[..., None], 240, water)).labels, masks) > 0.8


def test_many_small_objects_are_found_and_scored(water):
    masks = np.any([disc(water.shape[:3], (y, x), (y, x + 40), 3) for y, x in FLOCK], axis=0)
    found = dt.segment_moving(np.where(masks[..., None], (250, 200, 40), water))
    assert all(found.labels[20, y, x + 20] for y, x in FLOCK)
    assert iou(found.labels, masks) > 0.6
    assert found.scores.dtype == np.float32
    assert np.array_equal(found.scores > 0, found.labels)


def test_the_camera_is_followed_and_the_scenery_is_not_an_object():
    scenery = gaussian_filter(np.random.default_rng(0).normal(size=(48, 400)), 1.5)
    scenery[5:15, 100:110] = scenery[35:45, 250:260] = -1
    video = np.array([scenery[:, 5 * t : 5 * t + 64] for t in range(64)])
    assert not dt.segment_moving(video).labels.any()
    masks = disc(video.shape, (24, 25), (24, 40), 7)
    assert iou(dt.segment_moving(np.where(masks, 1, video)).labels, masks) > 0.75


@pytest.mark.parametrize("name", ["ocean", "river", "smoke", "fire", "vortex", "foliage"])
def test_a_texture_alone_is_background(name):
    assert dt.segment_moving(simulate(name, 40, (48, 64), seed=3)).labels.mean() < 0.02


def test_memory_beyond_the_result_does_not_grow_with_the_length(monkeypatch):
    monkeypatch.setattr(moving_objects, "MAX_FRAMES", 20)
    video, extra = np.random.default_rng(0).integers(0, 256, (160, 48, 64), np.uint8), []
    for length in (20, 40, 160):  # the first fills the caches
        tracemalloc.start()
        found = dt.segment_moving(video[:length])
        extra.append(tracemalloc.get_traced_memory()[1] - found.labels.nbytes - found.scores.nbytes)
        tracemalloc.stop()
    assert extra[2] < 1.2 * extra[1]


def test_a_blinking_lamp_is_background(water):
    video = water.copy()
    video[np.arange(len(video)) % 20 < 8, 20:40, 30:50] = 255
    assert not dt.segment_moving(video).labels.any()


@pytest.mark.slow
def test_two_objects_share_a_label_unless_there_is_one_for_each(water):
    red = disc(water.shape[:3], (17, 12), (17, 68), 11)
    white = disc(water.shape[:3], (47, 68), (47, 12), 9)
    video = water.copy()
    video[red], video[white] = (220, 40, 30), 240
    assert iou(dt.segment_moving(video).labels == 1, red | white) > 0.8
    for n_regions in (3, 5):
        labels = dt.segment_moving(video, n_regions).labels
        assert labels.max() == 2
        assert iou(labels == 1, red) > 0.8 and iou(labels == 2, white) > 0.8


def test_labels_carry_across_the_pieces_of_a_long_video(water, monkeypatch):
    monkeypatch.setattr(moving_objects, "MAX_FRAMES", 20)
    masks = disc(water.shape[:3], (32, 12), (32, 68), 11)
    labels = dt.segment_moving(np.where(masks[..., None], 240, water), 3).labels
    assert iou(labels == 1, masks) > 0.8


@pytest.mark.parametrize("scale", [1e-60, 1e90])
@pytest.mark.parametrize("method", ["auto", "gpca", "recursive"])
def test_units_do_not_matter(scene, method, scale):
    video, masks = scene
    if method == "auto":
        masks = disc(SHAPE, (22, 12), (26, 52), 8)
        video = np.where(masks, 8, np.random.default_rng(0).normal(size=SHAPE))
    assert iou(dt.segment_moving(video * scale, method=method).labels, masks) > 0.8


def test_a_noiseless_boolean_video_of_odd_size_is_its_own_mask():
    masks = disc((30, 51, 67), (25, 12), (25, 55), 9)
    assert iou(dt.segment_moving(masks).labels, masks) > 0.8


def test_letterbox_bars_and_duplicate_frames_are_background(water):
    masks = disc(water.shape[:3], (32, 12), (32, 68), 12)
    video = np.where(masks, 240, water[..., 1])
    video, masks = (np.pad(x[::2].repeat(2, 0), [(0, 0), (12, 12), (0, 0)]) for x in (video, masks))
    assert iou(dt.segment_moving(video).labels, masks) > 0.8


@pytest.mark.parametrize("method", METHODS)
def test_the_smallest_video_and_one_with_a_single_change_are_labelled(method):
    flash = np.zeros((9, 16, 16))
    flash[4, 8, 8] = 1
    for video in (np.random.default_rng(0).random(flash.shape), flash):
        labels = dt.segment_moving(video, method=method).labels
        assert labels.shape == flash.shape and labels.max() <= (method != "auto")


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("video", "cause"),
    [
        (np.zeros((0, 32, 32)), "empty"),
        (np.eye(32)[None], "too few frames"),
        (np.ones((20, 32, 32)), "constant"),
        (np.full((20, 32, 32), np.nan), "NaN"),
        (np.eye(32), "shape"),
        (np.ones((20, 32, 32, 4)), "RGBA"),
        (np.arange(320).reshape(20, 4, 4), "at least"),
    ],
)
def test_bad_video_is_refused_with_its_cause(video, cause, method):
    with pytest.raises(ValueError, match=cause):
        dt.segment_moving(video, method=method)


@pytest.mark.parametrize(
    "options",
    [{"n_regions": 1}, {"n_regions": 9}, {"method": "flow"}, {"order": 5}, {"window": 2}],
)
def test_bad_options_are_named(scene, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        dt.segment_moving(scene[0], **options)


@pytest.mark.slow
@pytest.mark.parametrize("gray", [False, True])
def test_the_bird_keeps_its_label_and_leaves_one_region_behind(gray):
    video, masks = bird_on_water(seed=2, gray=gray)
    labels = dt.segment_moving(video).labels
    assert iou(labels[:LEAVES], masks[:LEAVES]) > 0.75
    assert iou(labels[RETURNS:], masks[RETURNS:]) > 0.75
    assert labels[LEAVES:RETURNS].mean() < 0.002


@pytest.mark.slow
@pytest.mark.parametrize("gray", [False, True])
def test_the_real_boat(real_file, gray):
    truth = dt.read_video(real_file("video/boat-mask.mp4"), gray=True) > 128
    labels = dt.segment_moving(dt.read_video(real_file("video/boat.mp4"), gray=gray)).labels
    assert iou(labels[:60], truth[:60]) > 0.5  # the truth is loose, and later mostly a box of wake
    assert not labels[:29, 120:].any()  # people and cars move on the shore


@pytest.mark.parametrize(
    ("clip", "count", "side"), [("flag", 1, 12), ("fire", 1, 12), ("sea", 10, 6)]
)
def test_plain_squares_are_found_on_real_textures(real_file, clip, count, side):
    video = dt.read_video(real_file(f"video/{clip}.avi"), size=(96, 128), gray=True, stop=50).copy()
    masks = np.zeros(video.shape, bool)
    for k, t in np.ndindex(count, 50):
        row, column = (20 + 8 * k) % 80, (30 + 23 * k) % 60 + t
        masks[t, row : row + side, column : column + side] = True
    video[masks] = 10 if clip == "sea" else 255
    found = dt.segment_moving(video).labels > 0
    assert found[masks].mean() > 0.8 and found[~masks].mean() < 0.03

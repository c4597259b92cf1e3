import pickle

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from scipy.signal import lfilter
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from dtcore import DynamicsClassifier, read_video
from dtcore.data.composites import standardise
from dtcore.data.datasets.clips import CLIPS
from dtcore.methods.recognition.corpus import clip_distances


def tracks(poles=(0.9, -0.6), count=6, n_channels=2):
    rng = np.random.default_rng(0)
    labels = np.repeat(poles, count)
    clips = [
        lfilter([1], [1, -pole], rng.standard_normal((200 + k, n_channels)), axis=0)
        for k, pole in enumerate(labels)
    ]
    return clips, labels.astype(str)


def textures(seed, shape, count=3):
    """Three classes that look alike in any one frame, and differ only in speed."""
    rng = np.random.default_rng(seed)
    labels = np.repeat([1, 2, 3], count)
    noise = rng.standard_normal((len(labels), *shape))
    clips = [gaussian_filter(n, (k / 2, 1, 1)) for n, k in zip(noise, labels, strict=True)]
    return [rng.uniform(1, 50) * clip + rng.uniform(0, 200) for clip in clips], labels


@pytest.mark.parametrize("count", [1, 3])
def test_the_default_knows_a_texture_at_another_size_and_brightness(count):
    classifier = DynamicsClassifier().fit(*textures(0, (35, 32, 32), count))
    classifier = pickle.loads(pickle.dumps(classifier))
    assert classifier.score(*textures(1, (50, 40, 56))) == 1


@pytest.mark.parametrize("metric", ["auto", "martin", "cepstral"])
def test_cross_validation_on_tracks_of_unequal_length(metric):
    classifier = DynamicsClassifier(metric, order=1)
    assert cross_val_score(classifier, *tracks(n_channels=1), cv=3).min() == 1


def test_grid_search_over_an_array_of_videos():
    clips, labels = textures(0, (24, 12, 12))
    grid = {"metric": ["binet-cauchy", "martin", "auto"], "n_neighbors": [1, 2]}
    search = GridSearchCV(DynamicsClassifier(order=3), grid, cv=3, error_score="raise")
    assert search.fit(np.array(clips), labels).best_params_["metric"] == "auto"


@pytest.mark.parametrize("metric", ["auto", "martin", "binet-cauchy"])
def test_votes_as_scikit_learn_does_on_the_same_distances(metric):
    clips, labels = tracks((0.5, 0.4))
    distances = clip_distances(clips, metric=metric, order=2)
    theirs = KNeighborsClassifier(3, metric="precomputed").fit(distances[::2, ::2], labels[::2])
    ours = DynamicsClassifier(metric, 2, n_neighbors=3).fit(clips[::2], labels[::2])
    queries = distances[1::2, ::2]
    np.testing.assert_array_equal(ours.predict(clips[1::2]), theirs.predict(queries))
    np.testing.assert_allclose(ours.predict_proba(clips[1::2]), theirs.predict_proba(queries))


@pytest.mark.parametrize("metric", ["martin", "kl", "bhattacharyya-state", "kernel-martin"])
def test_an_svm_on_any_metric(metric):
    rng = np.random.default_rng(0)
    views = rng.standard_normal((2, 2, 36)) * [[[1]], [[3]]]
    labels = np.arange(12) % 2
    clips = [rng.standard_normal((40, 2)) @ views[k] + rng.normal(0, 0.3, (40, 36)) for k in labels]
    clips = np.reshape(clips, (12, 40, 6, 6))
    classifier = DynamicsClassifier(metric, 2, rule="svm").fit(clips[:8], labels[:8])
    assert (classifier.predict(clips[8:]) == labels[8:]).all()
    sure = classifier.predict_proba(clips[8:])[range(4), labels[8:]]
    assert sure.min() > 0.5 and sure.max() < 1


def test_a_tie_goes_to_the_nearest():
    clips, labels = tracks(count=1)
    assert DynamicsClassifier(n_neighbors=2).fit(clips, labels).score(clips, labels) == 1


def test_refusals_name_the_cause():
    clips, labels = tracks(count=1)
    videos = [textures(0, (24, side, side), 1)[0][0] for side in (8, 9)]
    with pytest.raises(NotFittedError):
        DynamicsClassifier().predict(clips)
    for options, X, y, message in [
        ({"metric": "nearest"}, clips, labels, "metric must be"),
        ({"n_neighbors": 3}, clips, labels, "only 2 training"),
        ({"rule": "svm", "n_neighbors": 1}, clips, labels, "no number of neighbours"),
        ({}, clips, labels[:1], "as many labels"),
        ({"metric": "martin"}, videos, labels, "frame sizes"),
    ]:
        with pytest.raises(ValueError, match=message):
            DynamicsClassifier(**options).fit(X, y)
    with pytest.raises(ValueError, match="2-channel track.*a video"):
        DynamicsClassifier().fit(clips, labels).predict(videos)


@pytest.mark.slow
@pytest.mark.parametrize(("side", "length"), [(32, 35), (48, 55)])
def test_real_textures_in_another_part_of_the_frame(real_file, side, length):
    """Train on the left of each frame and test on the right, later; then the other way round."""
    halves = {(half, late): [] for half in (0, 1) for late in (0, 1)}
    for file, _, _ in CLIPS.values():
        video = read_video(real_file(f"video/{file}"), size=(144, 192), gray=True, stop=116)
        for (half, late), patches in halves.items():
            frames = video[-length:] if late else video[:length]
            left = 96 - side * (1 - half)
            for top in range(72 - 3 * side // 2, 72 + side, side):
                patches.append(standardise(frames[:, top : top + side, left : left + side]))
    labels = np.repeat(list(CLIPS), 3)
    scores = [
        DynamicsClassifier().fit(halves[half, 0], labels).score(halves[1 - half, 1], labels)
        for half in (0, 1)
    ]
    assert np.mean(scores) >= 0.92

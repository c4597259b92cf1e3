"""Every public function and file command, on awkward input: a right result, or a named cause."""

import csv
import re
from dataclasses import astuple, is_dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter

import dtcore as dt
from dtcore.commands.cli import main
from dtcore.data.simulators import simulate

pytestmark = pytest.mark.filterwarnings("error")

VIDEO, OTHER = (simulate(name, 16, (16, 32), gray=True) for name in ("ocean", "smoke"))
TRACK, OTHER_TRACK = lfilter([1], [1, -1.2, 0.6], np.random.default_rng(0).normal(size=(2, 2, 60)))
TRACK, OTHER_TRACK = TRACK.T, OTHER_TRACK.T

# How to spoil an input, and the words that must then be in the error.
REFUSED = {
    "empty": (lambda x: x[:0], r"empty|shape \(0,"),
    "one frame": (lambda x: x[:1], "too few|constant"),
    "constant": (lambda x: np.full(x.shape, 0.1), "constant"),
    "NaN": (lambda x: np.where(x == x.max(), np.nan, x), "NaN|gap"),
    "infinite": (lambda x: np.where(x == x.max(), np.inf, x), "infinite|gap"),
    "five axes": (lambda x: x.reshape(*x.shape, 1, 1, 1)[:5], "shape"),
    "complex": (lambda x: x * 1j, "complex"),
    "1e300": (lambda x: x * 1e300, "as large as"),
}
REFUSED_VIDEO = {
    "RGBA": (lambda x: np.stack([x] * 4, axis=-1), "RGBA"),
    "a picture": (lambda x: np.dstack([x[0]] * 3), "one colour picture"),
}
ACCEPTED = {
    "boolean": lambda x: x > x.mean(),
    "1e36": lambda x: (x * 1e36).astype(np.float32),
    "half precision": lambda x: x.astype(np.float16),
    "extended precision": lambda x: x.astype(np.longdouble),
    "duplicates": lambda x: x.repeat(2, axis=0),
    "letterbox": lambda x: (
        x * (abs(np.arange(x.shape[1]) - 7.5) < 7).reshape(-1, *[1] * (x.ndim - 2))
    ),
}


def texture(video, **options):
    dt.fit_texture(video, **options).save("model é.npz")
    model = dt.load_model("model é.npz")
    return model, model.synthesize(3, seed=0), model.reconstruct(), model.predict(video[0])


def distances(clip, other):
    pair = dt.fit_models([clip, other], 2, n_jobs=1)
    matrices = [dt.distance_matrix(pair, metric=name) for name in ("martin", "binet-cauchy")]
    measures = (
        dt.subspace_angles,
        dt.martin_distance,
        dt.binet_cauchy_kernel,
        dt.binet_cauchy_distance,
    )
    return matrices, [measure(*pair) for measure in measures], dt.cluster_models(matrices[0], 2)


def classify(clip, other):
    classifier = dt.DynamicsClassifier(n_jobs=1).fit([clip, other], [0, 1])
    assert_array_equal(classifier.predict([other, clip]), [1, 0])


ON_VIDEO = {
    "fit_texture": texture,
    "the paper's fit": partial(texture, stable=False, center=False),
    "video distances": partial(distances, other=OTHER),
    "video classifier": partial(classify, other=OTHER),
    "regions": dt.segment_regions,
    "regions ar": partial(dt.segment_regions, method="ar", max_iterations=2),
    "regions signature": partial(dt.segment_regions, method="signature", max_iterations=2),
    "events": partial(dt.segment_events, n_events=2),
    "events ar": partial(dt.segment_events, n_events=2, method="ar"),
    "events gpca": partial(dt.segment_events, n_events=2, method="gpca"),
    "moving": dt.segment_moving,
    **{
        f"moving {m}": partial(dt.segment_moving, method=m) for m in ("window", "gpca", "recursive")
    },
}
ON_TRACK = {
    "n4sid": dt.n4sid,
    "track distances": partial(distances, other=OTHER_TRACK),
    "track classifier": partial(classify, other=OTHER_TRACK),
    "switching": dt.fit_switching,
    "track events": dt.segment_events,
    "switched": partial(dt.identify_switched_ar, order=2, n_models=2),
}
CALLS = {name: (call, VIDEO) for name, call in ON_VIDEO.items()}
CALLS |= {name: (call, TRACK) for name, call in ON_TRACK.items()}
COMMANDS = {
    "synthesize": ["synthesize", "=é $x.npy", "-o", "out/new.mp4", "--frames", "3"],
    "segment": ["segment", "=é $x.npy", "-o", "out"],
    "distances": ["distances", "=é $x.npy", "train", "-o", "out"],
    "classify": ["classify", "train", "=é $x.npy", "-o", "out/labels.csv"],
}


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def is_finite(result):
    if is_dataclass(result):
        result = astuple(result)
    if isinstance(result, list | tuple):
        return all(map(is_finite, result))
    return np.asarray(result).dtype.kind != "f" or np.isfinite(result).all()


@pytest.mark.parametrize("name", CALLS)
def test_methods_name_the_cause(name):
    call, good = CALLS[name]
    for spoil, cause in (REFUSED | (REFUSED_VIDEO if good is VIDEO else {})).values():
        with pytest.raises(ValueError, match=cause):
            call(spoil(good))


@pytest.mark.parametrize("kind", ACCEPTED)
@pytest.mark.parametrize("name", CALLS)
def test_methods_take_odd_input(name, kind):
    call, good = CALLS[name]
    assert is_finite(call(ACCEPTED[kind](good)))


@pytest.mark.parametrize("name", ["fit_texture", "events gpca", "n4sid"])
def test_values_too_small_to_square(name):
    call, good = CALLS[name]
    with pytest.raises(ValueError, match="scale it"):
        call(good * 1e-200)


@pytest.mark.parametrize("gain", [1e-30, 1e30])
def test_units_do_not_change_the_answer(gain):
    for clip, other in ((VIDEO, OTHER), (TRACK, OTHER_TRACK)):
        martin, binet_cauchy = distances(clip * 1.0, other * 1.0)[0]
        scaled = distances(clip * gain, other * gain)[0]
        assert_allclose(scaled[0], martin, rtol=1e-6)
        assert_allclose(scaled[1], binet_cauchy * gain, rtol=1e-6)


@pytest.mark.parametrize(
    "call, cause",
    [
        (lambda: dt.martin_distance(VIDEO, OTHER), "compares models"),
        (lambda: dt.cepstral_distance(*[dt.n4sid(TRACK)] * 2), "one output"),
        (lambda: dt.distance_matrix([]), "empty"),
        (lambda: dt.fit_models(np.stack([VIDEO] * 3, axis=-1)), "one colour video"),
        (lambda: dt.cluster_models(np.full((2, 2), np.nan), 2), "NaN"),
        (lambda: dt.cluster_models(np.ones((2, 3)), 2), "square"),
        (lambda: dt.StateSpace(A=np.nan, K=1, C=1), "NaN"),
        (lambda: dt.StateSpace(A=np.eye(2), K=1, C=1), "shape"),
        (lambda: dt.fit_texture(VIDEO).predict(VIDEO[0].T), "shape"),
        (lambda: dt.load_model(__file__), "not a dtcore model"),
        (lambda: dt.video_info(__file__), "not a video"),
    ],
)
def test_other_arguments(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


@pytest.mark.parametrize("kind", REFUSED | REFUSED_VIDEO)
def test_writing(kind):
    spoil, cause = (REFUSED | REFUSED_VIDEO)[kind]
    if kind in ("one frame", "constant"):
        dt.write_video("a é.gif", spoil(VIDEO), white=255)
        assert_array_equal(dt.read_video("a é.gif"), spoil(VIDEO).round())
    else:
        with pytest.raises(ValueError, match=cause):
            dt.write_video("a é.mp4", spoil(VIDEO))
        assert not list(Path().iterdir())


@pytest.mark.parametrize("kind", ["empty", "NaN", "five axes", "complex"])
def test_reading_tracks(kind):
    spoil, cause = REFUSED[kind]
    np.save("a é.npy", spoil(TRACK))
    with pytest.raises(ValueError, match=cause):
        dt.read_tracks("a é.npy")


def run(command, video):
    for label, clip in (("sea", VIDEO), ("smoke", OTHER)):
        Path("train", label).mkdir(parents=True, exist_ok=True)
        np.save(f"train/{label}/{label}.npy", clip)
    np.save("=é $x.npy", video)
    return main(COMMANDS[command])


@pytest.mark.parametrize("command", COMMANDS)
def test_commands_name_the_cause_and_write_nothing(command, capsys):
    for spoil, cause in REFUSED.values():
        assert run(command, spoil(VIDEO)) == 1
        assert re.search(f"error: .*({cause})", capsys.readouterr().err)
        assert not Path("out").exists()


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    "video",
    [np.stack([VIDEO * 1e90] * 4, axis=-1), ACCEPTED["boolean"](VIDEO)],
    ids=["huge RGBA", "boolean"],
)
def test_commands_take_odd_input(command, video):
    assert run(command, video) == 0
    assert any(Path("out").iterdir())
    for table in Path("out").glob("*.csv"):
        cells = sum(csv.reader(table.read_text("utf-8").splitlines()), [])
        assert not [cell for cell in cells if cell.startswith(("=", "nan", "inf"))]
    for movie in Path("out").glob("*.mp4"):
        assert np.ptp(dt.read_video(movie)) > 50

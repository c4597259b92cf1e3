import csv
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.signal import lfilter

from dtcore.commands.cli import main
from dtcore.commands.segmentation_benchmarks import BENCHMARKS
from dtcore.methods.recognition import corpus


@pytest.fixture(autouse=True)
def classes(tmp_path, monkeypatch):
    """Two classes of tracks that differ in their poles. Each person has an offset of their own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    rng = np.random.default_rng(0)
    for label, pole, people in [("$slow$", 0.8, (0, 2)), ("=水", -0.8, (1, 3))]:
        Path("in", label).mkdir(parents=True)
        for person in people:
            for take in range(3):
                track = 50 * person + lfilter([1], [1, -pole], rng.standard_normal(200))
                np.save(f"in/{label}/person{person}-{take}.npy", track)


def scores(*arguments):
    assert main(["evaluate", *arguments]) == 0
    with Path("evaluation/scores.csv").open(encoding="utf-8") as file:
        return {
            (row[0], row[1]): [float(x) for x in row[2:] if x] for row in list(csv.reader(file))[1:]
        }


@pytest.mark.filterwarnings("error")
def test_groups_expose_a_baseline_that_random_folds_flatter():
    found = scores("in")
    assert found["5 random folds", "channel means (svm)"][0] == 1
    found = scores("in", "--groups", r"person\d")
    assert found["groups", "channel means (svm)"][0] <= 0.5
    assert found["groups", "commonest class"][0] == 0
    # Wilson's lower bound for n successes in n is n / (n + z²).
    assert found["groups", "auto (svm)"] == pytest.approx([1, 12 / (12 + 1.95996**2), 1], 1e-4)
    assert "'=水" in Path("evaluation/predictions.csv").read_text(encoding="utf-8")
    assert {path.name for path in Path("evaluation").glob("*.png")} == {
        "confusion.png",
        "mistakes.png",
    }


def test_your_own_metric_shares_the_models_and_takes_given_folds(monkeypatch):
    fits, fit = [], corpus.n4sid
    monkeypatch.setattr(corpus, "n4sid", lambda *given: fits.append(1) or fit(*given))
    Path("contrary.py").write_text("def near(a, b):\n    return 2 - abs(a.A - b.A).item()\n")
    names = [path.relative_to("in").as_posix() for path in Path("in").glob("*/*")]
    lines = ["file,fold", *(f"{name},{name[-5]}" for name in names)]
    Path("folds.csv").write_text("\n".join(lines), encoding="utf-8")
    metrics = ["--metric", "martin", "--metric", "contrary:near", "--order", "1"]
    found = scores("in", *metrics, "--folds", "folds.csv")
    assert found["given folds", "martin (nearest)"][0] == 1
    assert found["given folds", "contrary:near (nearest)"][0] == 0
    assert len(fits) == 12


def test_the_simulated_benchmark_leaks_as_the_real_one_does(capsys):
    found = scores("traffic", "--data", "simulated", "--size", "18x24")
    still, default = (
        [found[s, m][0] for s in ("official folds", "across days")]
        for m in ("mean frame (svm)", "auto (svm)")
    )
    assert still[0] - still[1] > 0.2 and min(default) > 0.8
    assert "simulated" in capsys.readouterr().out


def test_your_own_segmentation_beside_a_baseline(monkeypatch):
    monkeypatch.delitem(BENCHMARKS["exercises"].methods, "default")
    # The simulated exercises change every 50 steps, so each half holds three.
    Path("cutter.py").write_text("def halves(track):\n    return [0] * 150 + [1] * 150\n")
    found = scores("exercises", "--data", "simulated", "--method", "cutter:halves")
    assert found["mean", "cutter:halves"] == pytest.approx([1 / 3] * 3)
    assert found["track 1", "a change every 50 steps"] == [1]
    assert Path("evaluation/mistakes.png").exists()


@pytest.mark.slow
def test_the_default_on_real_traffic(real_file):
    real_file("traffic/ImageMaster")
    found = scores("traffic")
    assert found["official folds", "auto (svm)"][0] >= 0.955
    assert found["across days", "auto (svm)"][0] >= 0.94


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("in --groups nobody", "no fold for"),
        ("in --groups person", "every clip is in"),
        ("in --groups (", "regular expression"),
        ("in --folds 13", "from 2 to 12"),
        ("in --folds scores.csv", "columns file and fold"),
        ("in --metric absent:f", "cannot import"),
        ("in --metric math:absent", "no function"),
        ("in --metric nearest", "metric must be"),
        ("in -o in/out", "taken for a class"),
        ("in -o .", "not from an earlier"),
        ("in --method math:sin", "use --metric"),
        ("bees --metric martin", "takes --method"),
        ("bees --data simulated --method builtins:len", "labels of shape"),
        ("absent", "one folder of clips for each"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_file(capsys, arguments, message):
    Path("scores.csv").write_text("mine\n")
    before = sorted(Path().rglob("*"))
    assert main(["evaluate", *arguments.split()]) == 1
    assert message in capsys.readouterr().err
    assert sorted(Path().rglob("*")) == before

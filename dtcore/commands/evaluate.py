"""Score the book's methods, or your own, beside the trivial baselines.

dtcore evaluate clips/ --groups "person[0-9]+"       # a folder with one folder for each class
dtcore evaluate traffic --metric martin --metric mine:distance
    dtcore evaluate regions --method mine:segment
"""

import re
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import cache, partial
from pathlib import Path
from typing import Any

from dtcore.commands.clip_files import (
    add_comparison_options,
    add_rule_option,
    labelled_clips,
    matched_reader,
    metric_options,
    own_function,
    reading,
)
from dtcore.commands.options import add_data_option

SEGMENTATION = ("regions", "moving", "exercises", "bees")
FOLDS = 5
HEADER = ["test", "method", "score", "low", "high"]
FILES = ("scores.csv", "predictions.csv", "confusion.png", "mistakes.png")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "clips",
        metavar="FOLDER",
        help=f"a folder of classes, or a benchmark: traffic, {', '.join(SEGMENTATION)}",
    )
    parser.add_argument(
        "--method",
        action="append",
        default=[],
        metavar="MODULE:FUNCTION",
        help="for segmentation: your function from a clip to its labels; may be repeated",
    )
    parser.add_argument("-o", "--output", type=Path, default="evaluation", help="a folder")
    split = parser.add_mutually_exclusive_group()
    split.add_argument(
        "--folds",
        metavar="K|FILE",
        help=f"how many random folds (default: {FOLDS}), or a CSV with the columns file and fold",
    )
    split.add_argument(
        "--groups",
        metavar="PATTERN",
        help="leave out together the clips in whose paths this regular expression finds one text",
    )
    parser.add_argument("--seed", type=int, default=0, help="for random folds (default: 0)")
    add_rule_option(parser)
    add_data_option(parser)
    add_comparison_options(parser, several=True)


def run(args: Namespace) -> None:
    if args.clips in ("traffic", *SEGMENTATION) and Path(args.clips).exists():
        raise ValueError(
            f"{args.clips} names a benchmark and a folder; write ./{args.clips} for the folder, "
            "or run elsewhere"
        )
    _check_output(args.output, Path(args.clips))
    if args.clips in SEGMENTATION:
        _segmentation(args)
    elif args.method:
        raise ValueError(f"--method is for {', '.join(SEGMENTATION)}; here, use --metric")
    else:
        _recognition(args)


def _segmentation(args: Namespace) -> None:
    import numpy as np
    from scipy.stats import bootstrap
    from tqdm import tqdm

    from dtcore.commands.segmentation_benchmarks import BENCHMARKS, labels_from
    from dtcore.display.captions import provenance
    from dtcore.display.evaluation import labels_figure
    from dtcore.display.figures import save_figure
    from dtcore.methods.scores import match_labels

    for option in ("metric", "folds", "groups", "order", "size", "crop", "start", "stop", "fps"):
        if getattr(args, option):
            raise ValueError(f"--{option} does not apply to {args.clips}, which takes --method")
    benchmark = BENCHMARKS[args.clips]
    methods = benchmark.methods | {name: own_function(name) for name in args.method}
    rows: list[Any] = []
    cases, origins = {}, []
    for name, clip, truth, origin in tqdm(benchmark.cases(args.data or "real"), disable=None):
        found = {key: labels_from(key, method, clip, truth) for key, method in methods.items()}
        rows += [(name, key, benchmark.score(found[key], truth), None, None) for key in found]
        if truth.ndim < 3:  # only a moving object's label has a meaning of its own
            found = {key: match_labels(labels, truth) for key, labels in found.items()}
        cases[rows[-1][2], name] = clip, {"truth": truth, **found}
        origins.append(origin)
    for key in methods:
        scores = [row[2] for row in rows if row[1] == key]
        resampled = bootstrap([scores], np.mean, method="percentile", random_state=args.seed)
        rows.append(("mean", key, np.mean(scores), *resampled.confidence_interval))
    _scores(args.output, f"{provenance(origins)} The score is the {benchmark.measure}.", rows)
    worst = {f"{name}: {score:.2f}": cases[score, name] for score, name in sorted(cases)[:3]}
    title = f"The worst clips for {list(methods)[-1]}, on {origins[0].kind} data"
    save_figure(args.output / FILES[3], labels_figure(worst, title))
    for name in FILES[1:3]:
        (args.output / name).unlink(missing_ok=True)  # they would be an earlier evaluation's
    print(f"Wrote {FILES[0]} and {FILES[3]} in {args.output}")


def _scores(output: Path, title: str, rows: list[Any]) -> None:
    import pandas as pd

    from dtcore.data.tables import write_csv

    print(f"{title} Low and high bound a 95% interval.")
    print(pd.DataFrame(rows, columns=HEADER).to_string(index=False, float_format="%.3f", na_rep=""))
    write_csv(output / FILES[0], HEADER, rows)


def _recognition(args: Namespace) -> None:
    import numpy as np

    from dtcore.methods.recognition.classifier import chosen_rule
    from dtcore.methods.recognition.cross_validation import held_out_labels

    args.metric = args.metric or ["auto"]
    metrics = {name: metric_options(args, name) for name in args.metric}
    corpus, names, labels, splits, title = (_traffic if args.clips == "traffic" else _folder)(args)
    if args.folds or args.groups or not splits:
        splits = _split(names, labels, args)
    with corpus() as clips:
        samples, apart = _appearance(clips)
    matrices = dict(_matrices(corpus, metrics))

    still = "mean frame" if samples[0].dtype == np.uint8 else "channel means"
    guesses, shown = {}, []
    for split, folds in splits.items():
        commonest = {fold: Counter(labels[folds != fold]).most_common(1)[0][0] for fold in folds}
        guesses[split, "commonest class"] = np.array([commonest[fold] for fold in folds])
        guesses[split, f"{still} (svm)"] = held_out_labels(apart, labels, folds, "svm")
        for name, matrix in matrices.items():
            rule = chosen_rule(args.rule, name, None)
            shown.append((split, f"{name} ({rule})"))
            guesses[shown[-1]] = held_out_labels(matrix, labels, folds, rule)
    _report(args.output, title, names, labels, samples, guesses, shown)


def _check_output(output: Path, clips: Path) -> None:
    if clips.is_dir() and output.resolve().is_relative_to(clips.resolve()):
        raise ValueError(f"the output {output} would be taken for a class; choose another with -o")
    scores = output / FILES[0]
    if not (scores.is_file() and scores.read_bytes().startswith(",".join(HEADER).encode())):
        for file in filter(Path.exists, map(output.joinpath, FILES)):
            raise ValueError(f"{file} is not from an earlier evaluation; choose another -o")


def _traffic(args: Namespace) -> tuple[Any, ...]:
    from dtcore.data.datasets.labelled import load_traffic

    if args.crop or args.start or args.stop or args.fps:
        raise ValueError("a benchmark's clips are read whole; only --size changes them")
    found = load_traffic(args.data or "real", size=args.size or (60, 80))
    splits = {"official folds": found.folds, "across days": found.days}
    title = f"{found.origin.description}, {found.origin.kind}"
    return partial(nullcontext, found.videos), found.names, found.labels, splits, title


def _folder(args: Namespace) -> tuple[Any, ...]:
    import numpy as np

    paths = labelled_clips(folder := Path(args.clips))[0]
    names = [p.relative_to(folder).as_posix().encode(errors="replace").decode() for p in paths]
    labels = [name.partition("/")[0] for name in names]
    corpus = partial(reading, paths, matched_reader(paths, args))
    return corpus, names, np.array(labels), {}, "Your data"


def _split(names: list[str], labels: Any, args: Namespace) -> dict[str, Any]:
    """The name of the split that the options ask for, and the fold of each clip."""
    import numpy as np
    import pandas as pd

    if args.groups:
        try:
            found = {name: re.search(args.groups, name) for name in names}
        except re.error as error:
            raise ValueError(f"--groups is not a regular expression: {error}") from None
        split, given = "groups", {name: match[0] for name, match in found.items() if match}
    elif args.folds and not args.folds.isdecimal():
        rows = pd.read_csv(args.folds, dtype=str, keep_default_na=False)
        if not {"file", "fold"} <= set(rows) or rows["file"].duplicated().any():
            raise ValueError(f"{args.folds} needs the columns file and fold, and each file once")
        split, given = "given folds", dict(zip(rows["file"], rows["fold"]))
    else:
        count = int(args.folds or min(FOLDS, len(names)))
        if not 2 <= count <= len(names):
            raise ValueError(f"--folds must be from 2 to {len(names)}, got {count}")
        # Dealing out one class after another gives each fold its share of each.
        dealt = np.lexsort([np.random.default_rng(args.seed).random(len(names)), labels])
        print("If some clips share a recording, random folds flatter every method: use --groups.")
        return {f"{count} random folds": dealt.argsort() % count}
    if missing := [name for name in names if not given.get(name)]:
        raise ValueError(f"{args.groups or args.folds} gives no fold for {missing[0]}")
    if len(set(folds := [given[name] for name in names])) < 2:
        raise ValueError(f"every clip is in the fold {folds[0]!r}; two or more are needed")
    return {split: np.array(folds)}


def _appearance(clips: Any) -> tuple[list[Any], Any]:
    """A sample of each clip to draw, and the distances between their means over time."""
    import numpy as np
    from scipy.spatial.distance import pdist, squareform

    from dtcore.data.video.writing import viewable
    from dtcore.data.video_source import View

    samples, means = [], []
    for clip in clips:
        mean = clip.mean(axis=0)
        if clip.ndim > 2:
            samples.append(viewable(clip[[len(clip) // 2]])[0])
            mean = View(0, 1, (60, 80), False, None).apply(mean)
        else:
            samples.append(clip[:200].astype(float))
        means.append(mean.ravel())
    return samples, squareform(pdist(np.array(means)))


def _matrices(corpus: Callable[[], Any], metrics: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    from dtcore.methods.recognition.corpus import clip_distances, fit_models, matrix_options
    from dtcore.methods.recognition.distance_matrix import distance_matrix

    @cache
    def models(order: int | None, kernel: bool) -> list[Any]:
        with corpus() as clips:
            return fit_models(clips, order, kernel=kernel)

    for name, given in metrics.items():
        if name == "auto":
            with corpus() as clips:
                matrix = clip_distances(clips)
        else:
            fitted = models(given["order"], given["metric"] == "kernel-martin")
            options = matrix_options(given["metric"], given["metric_params"])
            matrix = distance_matrix(fitted, **options)
        yield name, matrix


def _report(
    output: Path,
    title: str,
    names: list[str],
    labels: Any,
    samples: list[Any],
    guesses: dict[tuple[str, str], Any],
    shown: list[tuple[str, str]],
) -> None:
    from dtcore.data.tables import write_csv
    from dtcore.display.evaluation import confusion_figure, mistakes_figure
    from dtcore.display.figures import save_figure
    from dtcore.methods.recognition.cross_validation import accuracy_interval

    rows = [(*key, *accuracy_interval(found, labels)) for key, found in guesses.items()]
    _scores(output, f"{title}. The score is the accuracy on {len(names)} clips.", rows)
    predictions, confusion, mistakes = map(output.joinpath, FILES[1:])
    columns = [", ".join(key) for key in guesses]
    write_csv(predictions, ["file", "label", *columns], zip(names, labels, *guesses.values()))
    drawn = {"\n".join(key[::-1]): guesses[key] for key in shown}
    save_figure(confusion, confusion_figure(labels, drawn, title))
    save_figure(mistakes, mistakes_figure(samples, names, labels, drawn, title))
    print(f"Wrote {', '.join(FILES)} in {output}")

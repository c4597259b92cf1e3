"""Label videos, or tracks, by the training clips whose dynamics are nearest to theirs.

The training folder holds one folder for each class, such as train/fire/ and train/water/.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from dtcore.commands.clip_files import (
    add_comparison_options,
    announce_skipped,
    expand,
    matched_reader,
    metric_options,
    reading,
)
from dtcore.commands.options import check_output


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("training", help="a folder with one folder of clips for each class")
    parser.add_argument("files", nargs="+", help="the clips to label, or folders of them")
    parser.add_argument("-o", "--output", help="also write the labels to this .csv file")
    parser.add_argument(
        "-k", "--neighbors", type=int, default=1, help="how many neighbours vote (default: 1)"
    )
    add_comparison_options(parser)


def run(args: Namespace) -> None:
    options = metric_options(args)
    if args.output and Path(args.output).suffix.lower() != ".csv":
        raise ValueError(f"the output must be a .csv file, got {args.output}")
    training, labels = _training_set(Path(args.training))
    queries = expand(args.files)
    if args.output:
        check_output(args.output, training + queries)

    from dtcore.data.tables import write_csv
    from dtcore.methods.recognition.classifier import DynamicsClassifier

    read = matched_reader(training + queries, args)
    with reading(training, read) as clips:
        classifier = DynamicsClassifier(n_neighbors=args.neighbors, **options).fit(clips, labels)
    with reading(queries, read) as clips:
        distances, neighbours = classifier.kneighbors(clips)
    rows = [
        (str(query), str(label), str(training[nearest[0]]), float(apart[0]))
        for query, label, nearest, apart in zip(
            queries, classifier.vote(neighbours), neighbours, distances, strict=True
        )
    ]
    for query, label, _, _ in rows:
        print(f"{query}: {label}")
    if args.output:
        write_csv(args.output, ["file", "label", "nearest", "distance"], rows)
        print(f"Wrote {args.output}")


def _training_set(folder: Path) -> tuple[list[Path], list[str]]:
    from dtcore.data.clip_folders import visible

    classes = [path for path in visible(folder) if path.is_dir()] if folder.is_dir() else []
    if len(classes) < 2:
        raise ValueError(
            f"{folder} must be a folder that holds one folder of clips for each of two or more "
            f"classes, but it holds {len(classes)}"
        )
    announce_skipped(folder, [path for path in visible(folder) if path not in classes])
    paths, labels = [], []
    for members in classes:
        found = expand([members])
        paths += found
        labels += [members.name] * len(found)
    return paths, labels

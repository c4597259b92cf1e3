"""Label videos, or tracks, by how near their dynamics are to those of some training clips.

The training folder holds one folder for each class, such as train/fire/ and train/water/.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from dtcore.commands.clip_files import (
    add_comparison_options,
    add_rule_option,
    expand,
    labelled_clips,
    matched_reader,
    metric_options,
    reading,
)
from dtcore.commands.options import check_output


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("training", help="a folder with one folder of clips for each class")
    parser.add_argument("files", nargs="+", help="the clips to label, or folders of them")
    parser.add_argument("-o", "--output", help="also write the labels to this .csv file")
    parser.add_argument("-k", "--neighbors", type=int, help="let this many nearest clips vote")
    add_rule_option(parser)
    add_comparison_options(parser)


def run(args: Namespace) -> None:
    options = metric_options(args, args.metric)
    if args.output and Path(args.output).suffix.lower() != ".csv":
        raise ValueError(f"the output must be a .csv file, got {args.output}")
    training, labels = labelled_clips(Path(args.training))
    queries = expand(args.files)
    if args.output:
        check_output(args.output, training + queries)

    from dtcore.data.tables import write_csv
    from dtcore.methods.recognition.classifier import DynamicsClassifier

    read = matched_reader(training + queries, args)
    with reading(training, read) as clips:
        classifier = DynamicsClassifier(n_neighbors=args.neighbors, rule=args.rule, **options)
        classifier.fit(clips, labels)
    with reading(queries, read) as clips:
        distances = classifier.distances(clips)
    rows = [
        (str(query), str(label), str(training[apart.argmin()]), float(apart.min()))
        for query, label, apart in zip(queries, classifier.decide(distances), distances)
    ]
    for query, label, _, _ in rows:
        print(f"{query}: {label}")
    if args.output:
        write_csv(args.output, ["file", "label", "nearest", "distance"], rows)
        print(f"Wrote {args.output}")

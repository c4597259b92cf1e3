"""Measure how far apart the dynamics of some videos, or of some tracks, are.

Writes the distances as a CSV table, and as a heat map with the same name.
"""

import warnings
from argparse import ArgumentParser, Namespace
from pathlib import Path

from dtcore.commands.clip_files import (
    add_comparison_options,
    expand,
    metric_options,
    reading,
    reading_plan,
)
from dtcore.commands.options import check_output


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", help="two or more videos or tracks, or folders of them")
    parser.add_argument("-o", "--output", required=True, help="a .csv file, or a folder")
    parser.add_argument("--clusters", type=int, metavar="K", help="also print K groups")
    add_comparison_options(parser)


def run(args: Namespace) -> None:
    paths, options = expand(args.files), metric_options(args)
    if len(paths) < 2:
        raise ValueError(f"distances need at least two clips, got only {paths[0]}")
    if args.clusters is not None and not 1 <= args.clusters <= len(paths):
        raise ValueError(f"--clusters must be from 1 to {len(paths)}, got {args.clusters}")
    output = Path(args.output)
    if output.is_dir() or not output.suffix:
        output = output / "distances.csv"
    if output.suffix.lower() not in (".csv", ".png"):
        raise ValueError(f"the output must be a .csv file or a folder, got {output}")
    table = output if output.suffix.lower() == ".csv" else output.with_suffix(".csv")
    picture = output.with_suffix(".png")
    for file in (table, picture):
        check_output(file, paths)
        check_output(file.parent, paths)  # a picture would become one of a clip's frames

    from dtcore.atomic import atomic_path
    from dtcore.data.tables import write_csv
    from dtcore.display.distances import heat_map
    from dtcore.methods.recognition.clustering import cluster_models
    from dtcore.methods.recognition.corpus import clip_distances

    with reading(paths, reading_plan(paths, args)) as clips:
        distances = clip_distances(clips, **options)
    names = [path.name for path in paths]
    if len(set(names)) < len(names):
        names = list(map(str, paths))
    names = [name.encode(errors="replace").decode() for name in names]  # not all are Unicode
    with atomic_path(picture) as scratch, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        heat_map(distances, names, f"distance ({args.metric})").savefig(
            scratch, bbox_inches="tight"
        )
        rows = ([name, *row.tolist()] for name, row in zip(names, distances, strict=True))
        write_csv(table, ["file", *names], rows)
    print(f"Wrote {table} and {picture}")
    if args.clusters:
        labels = cluster_models(distances, args.clusters).labels
        for label, name in sorted(zip(labels, names, strict=True)):
            print(f"group {label + 1}: {name}")

"""Measure how far apart the dynamics of some videos, or of some tracks, are.

Writes the distances as a CSV table, and as a heat map with the same name.
"""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path

from dtcore.commands.clip_files import (
    add_comparison_options,
    expand,
    matched_reader,
    metric_options,
    reading,
)
from dtcore.commands.options import check_output


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", help="two or more videos or tracks, or folders of them")
    parser.add_argument("-o", "--output", required=True, help="a .csv file, or a folder")
    parser.add_argument("--clusters", type=int, metavar="K", help="also print K groups")
    add_comparison_options(parser)


def run(args: Namespace) -> None:
    paths, options = expand(args.files), metric_options(args, args.metric)
    if len(paths) < 2:
        raise ValueError(f"distances need at least two clips, got only {paths[0]}")
    if args.clusters is not None and not 1 <= args.clusters <= len(paths):
        raise ValueError(f"--clusters must be from 1 to {len(paths)}, got {args.clusters}")
    table, picture = _output_files(Path(args.output), paths)

    from dtcore.data.tables import write_distances
    from dtcore.display.distances import save_heat_map
    from dtcore.methods.recognition.clustering import cluster_models
    from dtcore.methods.recognition.corpus import clip_distances

    with reading(paths, matched_reader(paths, args)) as clips:
        distances = clip_distances(clips, **options)
    names = [path.name for path in paths]
    if len(set(names)) < len(names):
        names = list(map(str, paths))
    names = [name.encode(errors="replace").decode() for name in names]  # not all are Unicode
    save_heat_map(picture, distances, names, f"distance ({args.metric})")
    write_distances(table, distances, names)
    print(f"Wrote {table} and {picture}")
    if args.clusters:
        labels = cluster_models(distances, args.clusters).labels
        for label, name in sorted(zip(labels, names, strict=True)):
            print(f"group {label + 1}: {name}")


def _output_files(output: Path, clips: list[Path]) -> tuple[Path, Path]:
    """The table and the picture. Only the one that the user names may replace any file."""
    from dtcore.data.tables import holds_distances
    from dtcore.display.distances import is_heat_map

    is_folder = output.is_dir() or not output.suffix
    if not is_folder and output.suffix.lower() not in (".csv", ".png"):
        raise ValueError(f"the output must be a .csv file or a folder, got {output}")
    base = output / "distances.csv" if is_folder else output
    check_output(base.parent, clips)  # a picture would become one of a clip's frames
    table, picture = (
        output
        if not is_folder and output.suffix.lower() == suffix
        else _side_file(base.with_suffix(suffix), is_ours)
        for suffix, is_ours in ((".csv", holds_distances), (".png", is_heat_map))
    )
    for file in (table, picture):
        check_output(file, clips)
    return table, picture


def _side_file(wanted: Path, is_ours: Callable[[Path], bool]) -> Path:
    """``fig.png``, or else ``fig-2.png`` and so on: the first that is free or an earlier run's."""
    path, number = wanted, 1
    while path.exists() and not (path.is_file() and is_ours(path)):
        number += 1
        path = wanted.with_stem(f"{wanted.stem}-{number}")
    if path != wanted:
        print(f"Keeping {wanted}, which this command does not know as its own.", file=sys.stderr)
    return path

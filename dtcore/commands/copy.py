"""Copy the book's notebooks, pages and settings into a folder, for editing.

Inside that folder, `dtcore book`, `lab`, `run` and `sweep` use your copies.
"""

import shutil
from argparse import ArgumentParser, Namespace
from pathlib import Path

from dtcore.atomic import atomic_path
from dtcore.project import PROJECT


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="where to put them")


def run(args: Namespace) -> None:
    found = [PROJECT / "_config.yml", *PROJECT.glob("book/**/*"), *PROJECT.glob("notebooks/**/*")]
    files = [file.relative_to(PROJECT) for file in found if file.is_file()]
    # The assignments hold solutions; `dtcore course init` copies those.
    files = [file for file in files if not {"assignments", ".ipynb_checkpoints"} & set(file.parts)]
    new = [file for file in files if not (args.folder / file).exists()]
    for file in new:
        with atomic_path(args.folder / file) as scratch:
            shutil.copyfile(PROJECT / file, scratch)
    kept = f"; {len(files) - len(new)} were there already and are unchanged" * (new != files)
    print(f"Copied {len(new)} files to {args.folder}{kept}")

"""Make and grade a course of six nbgrader assignments.

dtcore course init DIR     masters in DIR/source, student versions in DIR/release
dtcore course add DIR      adds the stock assignments that a course lacks
dtcore course grade DIR    marks DIR/submitted/STUDENT/ASSIGNMENT into DIR/marks.csv

All are safe to repeat. Grading runs the students' code with your permissions.
"""

import sys
from argparse import ArgumentParser, Namespace
from io import TextIOWrapper
from pathlib import Path


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    init = actions.add_parser("init", help="make a course, or update its student versions")
    init.add_argument("folder", metavar="DIR", type=Path, help="the course folder")
    init.add_argument("--seed", type=int, help="picks the course's data and answers (default 0)")
    add = actions.add_parser("add", help="add stock assignments to a course, with its seed")
    add.add_argument("folder", metavar="DIR", type=Path, help="the course folder")
    add.add_argument("names", metavar="NAME", nargs="*", help="which (default: all that it lacks)")
    grade = actions.add_parser("grade", help="mark the submissions and write feedback")
    grade.add_argument("folder", metavar="DIR", type=Path, help="the course folder")
    grade.add_argument("--force", action="store_true", help="also rerun unchanged submissions")
    grade.add_argument(
        "--timeout", type=int, metavar="SECONDS", help="time allowed for each cell (default 30)"
    )
    grade.add_argument(
        "--memory", type=float, metavar="GB", help="memory allowed for each notebook (default 2)"
    )


def run(args: Namespace) -> None:
    # nbgrader takes seconds to import, which --help should not wait for.
    from dtcore.commands.coursework.grading import grade_course
    from dtcore.commands.coursework.release import add_assignments, init_course

    if isinstance(sys.stdout, TextIOWrapper):
        # Redirected output on Windows has an encoding that lacks the letters of many names.
        sys.stdout.reconfigure(errors="backslashreplace")
    if args.action == "init":
        init_course(args.folder, args.seed)
    elif args.action == "add":
        add_assignments(args.folder, args.names)
    else:
        grade_course(args.folder, force=args.force, timeout=args.timeout, memory=args.memory)

"""The ``dtcore`` command. Only the subcommand that is asked for is imported."""

import atexit
import gc
import signal
import sys
import warnings
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Sequence
from importlib import import_module

import dtcore

COMMANDS = {
    "synthesize": "learn a dynamic texture from a video, and play it on",
    "segment": "split a video into regions, events or moving regions",
    "distances": "the distances between the dynamics of videos or tracks",
    "classify": "label videos or tracks by their nearest training examples",
    "evaluate": "score a method, or your own, on labelled clips or on a benchmark",
    "book": "run the chapters and build the book",
    "lab": "open the chapters in JupyterLab",
    "run": "run one chapter with other parameters, or on your own files",
    "sweep": "run one chapter over a grid of parameters",
    "copy": "copy the book's notebooks and pages out for editing",
    "data": "list or download the real data",
    "course": "make and grade a course of six assignments",
}
EXTRAS = {"book": "book", "lab": "book", "run": "book", "sweep": "book", "course": "course"}


def command_parser(name: str) -> ArgumentParser:
    """The parser of one subcommand."""
    module = import_module(f"dtcore.commands.{name}")
    parser = ArgumentParser(
        prog=f"dtcore {name}",
        description=module.__doc__,
        formatter_class=RawDescriptionHelpFormatter,
        conflict_handler="resolve",  # `run` and `sweep` have their own --help
    )
    module.add_arguments(parser)
    return parser


def _command_name(argv: Sequence[str]) -> str:
    parser = ArgumentParser(
        prog="dtcore",
        description="Dynamical systems in computer vision.",
        epilog="`dtcore COMMAND --help` describes a command.",
    )
    parser.add_argument("--version", action="version", version=f"dtcore {dtcore.__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary, add_help=False)
    return str(parser.parse_args(argv[:1] or ["--help"]).command)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    if argv is None:
        argv = sys.argv[1:]
        atexit.register(gc.freeze)  # or Python searches every module for garbage as it leaves
        # Being told to stop then clears up partial files, as Ctrl-C does.
        for stop in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
            if signal.getsignal(stop) == signal.SIG_DFL:  # nohup must still work
                signal.signal(stop, signal.default_int_handler)
    name = _command_name(argv)
    try:
        args = command_parser(name).parse_args(argv[1:])
        with warnings.catch_warnings():
            # A warning is a note to the user, who has no use for its source line.
            warnings.showwarning = lambda message, *_: print(message, file=sys.stderr)
            import_module(f"dtcore.commands.{name}").run(args)
        return 0
    except KeyboardInterrupt:
        print(f"dtcore {name}: interrupted", file=sys.stderr)
        return 130
    except (ValueError, OSError) as error:
        message = str(error)
    except MemoryError:
        message = "out of memory; use a smaller --size, or fewer frames with --stop"
    except ModuleNotFoundError as error:
        if name not in EXTRAS:
            raise
        message = (
            f"{error.name} is not installed. Install dtcore again with its `{EXTRAS[name]}` "
            f'extra; in a checkout, pip install ".[{EXTRAS[name]}]"'
        )
    print(f"dtcore {name}: error: {message}", file=sys.stderr)
    return 1

"""Finding a chapter, and checking values against its parameters cell."""

import ast
import json
from argparse import Action, ArgumentParser, Namespace
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from dtcore.project import PROJECT

FILE_PARAMETERS = ("video", "tracks", "folder")
USUAL_COLLECTIONS = ["video", "mocap", "imu"]
WORDS = {"true": True, "false": False, "none": None}


def working_copy() -> Path | None:
    """The copy of the book that the current folder lies in, if any."""
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / "book/_toc.yml").is_file() and (folder / "notebooks").is_dir():
            return folder
    return None


def book_folder() -> Path:
    """The reader's copy of the book, or else the one that came with dtcore."""
    return working_copy() or PROJECT


@dataclass(frozen=True)
class Chapter:
    """A notebook, with each parameter's default and the comment that explains it."""

    path: Path
    text: str
    defaults: dict[str, Any]
    comments: dict[str, str]
    collections: list[str]  # of real data; the notebook's metadata lists them

    @property
    def name(self) -> str:
        return self.path.stem

    def value(self, name: str, text: str) -> Any:
        """A parameter's value from the command line. papermill would only warn of a wrong name."""
        if name not in self.defaults:
            hint = "".join(
                f" (did you mean {m}?)" for m in get_close_matches(name, self.defaults, 1)
            )
            raise ValueError(
                f"{self.name} has no parameter {name!r}{hint}; it has {', '.join(self.defaults)}"
            )
        default = self.defaults[name]
        if name in FILE_PARAMETERS:
            path = Path(text).expanduser().resolve()
            if not path.exists():
                raise FileNotFoundError(f"{name}: {path} does not exist")
            return str(path)
        if isinstance(default, str):
            return text
        try:
            value = json.loads(json.dumps(ast.literal_eval(text)))
        except (SyntaxError, TypeError, ValueError):
            value = WORDS.get(text.lower(), text)
        if isinstance(default, list | tuple):
            return value if isinstance(value, list) else [value]
        allowed = (int, float) if isinstance(default, float) else (type(default),)
        if default is not None and type(value) not in allowed:
            raise ValueError(f"{name} must be a value like {default!r}, got {text!r}")
        return value


def read_chapter(path: Path) -> Chapter:
    """Read a notebook and its parameters cell."""
    defaults, comments = {}, {}
    try:
        text = path.read_text(encoding="utf-8")
        notebook = json.loads(text)
        collections = list(notebook["metadata"].get("collections", USUAL_COLLECTIONS))
        for cell in notebook["cells"]:
            if "parameters" in cell["metadata"].get("tags", []):
                source = "".join(cell["source"])
                for node in ast.parse(source).body:
                    match node:
                        case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(
                            ast.Name(name), _, ast.expr() as value
                        ):
                            defaults[name] = ast.literal_eval(value)
                            line = source.splitlines()[(node.end_lineno or 1) - 1]
                            comments[name] = line.partition("  # ")[2]
    except (KeyError, SyntaxError, TypeError, ValueError) as error:
        raise ValueError(
            f"{path} is not a notebook whose parameters cell sets plain values ({error})"
        ) from error
    return Chapter(path, text, defaults, comments, collections)


def chapter_paths() -> list[Path]:
    """The numbered notebooks in reading order, and then any that the contents do not list."""
    listed = (book_folder() / "book/_toc.yml").read_text(encoding="utf-8")
    paths = sorted(book_folder().glob("notebooks/[0-9]*.ipynb"))
    return sorted(paths, key=lambda path: len(listed.partition(f"notebooks/{path.stem}")[0]))


def short_name(path: Path) -> str:
    """A chapter's name without its file's number, which is not its place in the book."""
    return path.stem.split("-", 1)[-1]


def title_of(notebook: dict[str, Any]) -> str:
    """A notebook's first line, which is its heading."""
    return "".join(notebook["cells"][0]["source"]).partition("\n")[0].lstrip("# ")


def find_chapter(name: str) -> Chapter:
    """A chapter by its number, its name, part of its name, or the path of a notebook."""
    if name.endswith(".ipynb") and Path(name).is_file():
        return read_chapter(Path(name).resolve())
    paths, wanted = chapter_paths(), name.removesuffix(".ipynb")
    exact = [p for p in paths if wanted.zfill(2) in (p.stem, *p.stem.split("-", 1))]
    found = exact or [path for path in paths if wanted in path.stem]
    if len(found) != 1:
        names = ", ".join(path.stem for path in found or paths)
        problem = "several chapters match" if found else "no chapter is called"
        raise ValueError(f"{problem} {name!r}; choose from {names}")
    return read_chapter(found[0])


class _ChapterHelp(Action):
    """``--help``, followed by the parameters of the chapter named before it."""

    def __call__(self, parser: ArgumentParser, args: Namespace, *_: Any, **__: Any) -> None:  # type: ignore[override]
        print(parser.format_help())
        if args.chapter is None:
            print("chapters:", *(f"  {path.stem}" for path in chapter_paths()), sep="\n")
        else:
            chapter = find_chapter(args.chapter)
            print(f"parameters of {chapter.name}:")
            for name, default in chapter.defaults.items():
                print(f"  {f'{name} = {default!r}':<26}  {chapter.comments[name]}")
        parser.exit()


def add_chapter_arguments(parser: ArgumentParser) -> None:
    """The chapter, its help, and the options that choose its data."""
    from dtcore.commands.options import add_data_option, add_video_options

    parser.add_argument("chapter", help="a number, a name, or the path of a notebook")
    parser.add_argument("-h", "--help", action=_ChapterHelp, nargs=0, help="list its parameters")
    add_data_option(parser)
    add_video_options(parser)


def data_parameters(chapter: Chapter, args: Namespace, given: dict[str, Any]) -> dict[str, Any]:
    """``given``, with what ``--data`` and the video options ask for."""
    parameters = dict(given)
    if "source" in chapter.defaults:
        parameters.setdefault("source", args.data or chapter.defaults["source"])
    options = {name: getattr(args, name) for name in ("size", "crop", "start", "stop")}
    reading = {name: value for name, value in options.items() if value not in (None, 0)}
    if reading:
        flag = f"--{next(iter(reading))}"
        if not {"video", "reading"} <= set(chapter.defaults):
            raise ValueError(f"{flag} applies to a video, and {chapter.name} reads none of yours")
        if not {"video", "folder"} & set(given):
            raise ValueError(f"{flag} applies to your own video: add -p video FILE")
        parameters["reading"] = given.get("reading", {}) | json.loads(json.dumps(reading))
    return parameters

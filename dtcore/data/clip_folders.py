"""Which files are tracks and which are videos, and which clips a folder holds."""

from pathlib import Path

from numpy.lib.format import open_memmap

from dtcore.atomic import FilePath
from dtcore.data.tracks.reading import PLAIN_TEXT, TRACKS
from dtcore.data.video.suffixes import PICTURES, VIDEOS


def is_track(path: Path) -> bool:
    """By its suffix; an array is a track if it is ``(T,)``, ``(T, p)`` or ``(T, joints, axes)``."""
    if path.suffix.lower() != ".npy":
        return path.suffix.lower() in TRACKS
    try:
        shape = open_memmap(path, mode="r").shape
    except ValueError as error:
        raise ValueError(f"{path} is not a NumPy array of numbers: {error}") from error
    return len(shape) < 3 or (len(shape) == 3 and shape[2] <= 3)


def visible(folder: Path) -> list[Path]:
    """What a folder holds, in order, without hidden files and what unzipping leaves."""
    return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))


def clips_in(folder: Path) -> tuple[list[Path], list[Path]]:
    """The clips in and below a folder, and the files that are no part of any.

    They are the folder itself if it holds frames; or its videos; or else its tracks.
    """
    from dtcore.data.video.image_stacks import is_stack

    clips: list[Path] = []
    pictures: list[Path] = []
    texts, others = [], []
    for path in visible(folder):
        suffix = path.suffix.lower()
        if path.is_dir():
            inside, skipped = clips_in(path)
            clips += inside
            others += skipped
        elif suffix in PLAIN_TEXT:
            texts.append(path)
        elif suffix in VIDEOS | TRACKS or is_stack(path):
            clips.append(path)
        else:
            (pictures if suffix in PICTURES else others).append(path)
    # Clips may each have a picture or two beside them, and frames a preview or a table.
    if len(pictures) > 2 * max(len(clips), 1):
        return [folder], sorted(clips + texts + others)
    # Beside videos, or as many other tracks, plain text is notes.
    found = [path for path in clips if not is_track(path)] or max(clips, texts, key=len)
    return found, sorted({*clips, *pictures, *texts, *others} - set(found))


def clips_by_class(folder: Path) -> tuple[list[Path], list[str], list[Path]]:
    """The clips in a folder that has one folder for each class, their classes, and other files."""
    classes = [path for path in visible(folder) if path.is_dir()] if folder.is_dir() else []
    if len(classes) < 2:
        raise ValueError(
            f"{folder} must be a folder that holds one folder of clips for each of two or more "
            f"classes, but it holds {len(classes)}"
        )
    paths, labels, skipped = [], [], [path for path in visible(folder) if path not in classes]
    for members in classes:
        found, others = clips_in(members)
        if not found:
            raise ValueError(f"{members} holds no videos, tracks or frames")
        paths += found
        labels += [members.name] * len(found)
        skipped += others
    return paths, labels, skipped


def track_files(path: FilePath) -> list[Path]:
    """A track's file, or the tracks in and below a folder, whatever videos lie beside them."""
    if not Path(path).is_dir():
        return [Path(path)]
    clips, skipped = clips_in(Path(path))
    tracks = list(filter(is_track, clips)) or [f for f in skipped if is_track(f)]
    if not tracks:
        raise ValueError(f"{path} holds no track ending in {', '.join(sorted(TRACKS))} or .npy")
    return tracks

"""The files that ``dtcore segment`` writes: for each task, something to look at and the labels."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from dtcore.atomic import atomic_path
from dtcore.data.tables import write_csv
from dtcore.data.truth import UNSCORED
from dtcore.data.video.writing import viewable, write_video
from dtcore.data.video_source import VideoInfo
from dtcore.display.events import events_picture
from dtcore.display.label_pictures import overlay_labels
from dtcore.methods.checks import Array
from dtcore.methods.scores import f_measure, iou, matched_iou
from dtcore.methods.temporal.events import Events


def _save_labels(path: Path, labels: Array) -> None:
    with atomic_path(path) as scratch:
        np.save(scratch, labels.astype(np.min_scalar_type(labels.max()), copy=False))


def write_regions(
    picture: Path, file: Path, video: Array, labels: Array, frames: range, info: VideoInfo
) -> None:
    with atomic_path(picture) as scratch:
        Image.fromarray(overlay_labels(viewable(video[:1]), labels)[0]).save(scratch)
    _save_labels(file, labels)


def write_events(
    picture: Path, file: Path, video: Array, labels: Array, frames: range, info: VideoInfo
) -> None:
    seconds = np.append(info.times, info.times[-1] + 1 / info.fps).round(3)
    write_timeline(picture, file, video, labels, frames, seconds.tolist())


def write_timeline(
    picture: Path, file: Path, data: Array, labels: Array, frames: range, seconds: list[Any]
) -> None:
    """``seconds`` holds the time of each frame of the whole video or track, and of its end."""
    events, seconds = Events(labels), seconds[frames.start :]
    write_csv(
        file,
        ["event", "first_frame", "last_frame", "start_seconds", "end_seconds"],
        [(n, frames[a], frames[b - 1], seconds[a], seconds[b]) for a, b, n in events.segments],
    )
    with atomic_path(picture) as scratch:
        events_picture(data, {"event": labels}, first_frame=frames.start).save(scratch)
    print(f"Distinct events: {events.n_events}; segments: {len(events.segments)}")


def write_moving(
    movie: Path, file: Path, video: Array, labels: Array, frames: range, info: VideoInfo
) -> None:
    from tqdm import tqdm

    video = viewable(video)
    overlays = (overlay_labels(video[t : t + 1], labels[t])[0] for t in range(len(video)))
    with tqdm(overlays, "Drawing", len(video), unit="frame") as shown:
        write_video(movie, iter(shown), fps=info.fps, pixel_aspect=info.pixel_aspect)
    _save_labels(file, labels)


WRITERS = {"regions": write_regions, "events": write_events, "moving": write_moving}


def write_scores(path: Path, task: str, labels: Array, truth: Array) -> None:
    """Print and save the score, beside that of giving everything one label."""
    if task == "moving" and truth.min() == UNSCORED:
        scored = truth != UNSCORED
        print(f"Scoring the {scored.any(axis=(1, 2)).sum()} frames that have a mask")
        labels, truth = labels[scored], truth[scored]
    if task == "events":
        from sklearn.metrics import adjusted_rand_score

        measure, score = "adjusted Rand index", adjusted_rand_score
    elif task == "regions" or truth.max() > 1:
        measure, score = "mean IoU of the regions", matched_iou
    else:
        measure, score = "IoU of the object", iou
    ours, trivial = score(labels, truth), score(np.ones_like(labels), truth)
    write_csv(path, ["task", "measure", "score", "one_label"], [(task, measure, ours, trivial)])
    print(f"The truth has {len(np.unique(truth))} labels")
    print(f"Score for {task}, {measure}: {ours:.3f} (one label for everything: {trivial:.3f})")
    if score is iou:
        print(f"F-measure: {f_measure(labels, truth):.3f}")

"""Tracks that switch among activities, real or simulated: exercises, and the dances of bees."""

from dataclasses import dataclass

import numpy as np

from dtcore.data.datasets.clips import Origin
from dtcore.data.datasets.registry import entries, fetch, use_real
from dtcore.methods.checks import Array


@dataclass(frozen=True, eq=False)
class Activities:
    """``(T, p)`` tracks, the true ``(T,)`` labels of each, and their origin.

    Examples
    --------
    >>> from dtcore.data import load_bees
    >>> load_bees("simulated").origin.kind
    'simulated'
    """

    tracks: list[Array]
    labels: list[Array]
    origin: Origin


def load_exercises(source: str = "auto", *, seed: int = 0) -> Activities:
    """Six tracks of 12 joint angles at 10 Hz, each step labelled with one of 12 exercises.

    In the stand-in, each exercise swings the joints about a pose at a rate of its own, and
    shakes some joints more than others.

    Returns
    -------
    Activities

    Examples
    --------
    >>> from dtcore.data import load_exercises
    >>> load_exercises("simulated").tracks[0].shape
    (300, 12)
    """
    if use_real("exercises", source):
        from scipy.io import loadmat

        takes = loadmat(fetch("exercises/mocap6.mat"), simplify_cells=True)["DataBySeq"]
        labels = [take["TrueZ"].astype(int) - 1 for take in takes]
        return Activities([t["X"] for t in takes], labels, Origin("real", "CMU motion capture"))
    rng = np.random.default_rng(seed)
    poses, rates = rng.normal(0, 10, (12, 12)), rng.uniform(0.2, 1, 12)
    swings = 20 * rng.normal(size=(12, 12, 2)) @ [1, 1j]
    shakes = rng.lognormal(1, 0.7, (12, 12))
    labels = [np.repeat(rng.permutation(6) + 2 * k, 50) % 12 for k in range(6)]
    tracks = []
    for doing in labels:
        phase = np.cumsum(rates[doing] + rng.normal(0, 0.05, len(doing)))[:, None]
        angles = poses[doing] + (swings[doing] * np.exp(1j * phase)).real
        tracks.append(rng.normal(angles, shakes[doing]))
    return Activities(tracks, labels, Origin("simulated", "swinging joints"))


def load_bees(source: str = "auto", *, seed: int = 0) -> Activities:
    """Five honey-bee dances: x, y, and the cosine and sine of the heading.

    Only the changes of phase are known, so the labels count them: 0, 1, 2 and so on. The
    stand-in waggles, turns left, waggles and turns right.

    Returns
    -------
    Activities

    Examples
    --------
    >>> from dtcore.data import load_bees
    >>> [track.shape[1] for track in load_bees("simulated").tracks]
    [4, 4, 4, 4, 4]
    """
    if use_real("bees", source):
        from scipy.io import loadmat

        files = [loadmat(fetch(entry.file)) for entry in entries("bees")]
        dances = [(f["Y"] * [1, 1, 2 * np.pi], np.cumsum(f["L"], dtype=int)) for f in files]
        origin = Origin("real", "honey bees tracked by Oh, Rehg, Balch and Dellaert")
    else:
        dances = [_dance(np.random.default_rng([seed, bee])) for bee in range(5)]
        origin = Origin("simulated", "dancing bees")
    tracks = [np.column_stack([y[:, :2], np.cos(y[:, 2]), np.sin(y[:, 2])]) for y, _ in dances]
    return Activities(tracks, [labels for _, labels in dances], origin)


def _dance(rng: np.random.Generator) -> tuple[Array, Array]:
    lengths = rng.integers(30, 50, 16)
    labels = np.repeat(np.arange(len(lengths)), lengths)
    turn = np.array([0, 1, 0, -1])[labels % 4]
    course = np.cumsum(2 * np.pi * turn / lengths[labels])
    heading = course + rng.normal(0, np.where(turn, 0.1, 0.6))
    steps = np.where(turn, 0.02, 0.006) * np.array([np.cos(heading), np.sin(heading)])
    return np.column_stack([*np.cumsum(rng.normal(steps, 0.003), axis=1), heading]), labels

"""Fit the weights that judge a change of speed: ``python -m training.pace`` prints them.

It uses splices of the book's real clips, with another seed than the manual's table, and shows how
much is lost on a clip that the fit has not seen.
"""

from itertools import combinations

import numpy as np
from joblib import Parallel, delayed
from scipy.ndimage import gaussian_filter1d, shift
from scipy.optimize import minimize
from scipy.special import logsumexp
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from benchmarks.events_accuracy import ROWS, splices
from dtcore.methods.frames import to_gray
from dtcore.methods.temporal.events import Splitter
from dtcore.methods.temporal.frame_summary import DownsampledVideo
from dtcore.methods.temporal.pace_splits import CHOICE, ODDS, propose

SEED, COUNT = 100, 99
FALSE_ALARM = 4  # costs this many misses, since few scenes change speed


def hand_held(video, rng):
    """A view that wanders over the clip, gathering and losing speed smoothly."""
    noise = gaussian_filter1d(rng.standard_normal((3, len(video))), rng.uniform(2, 10))
    noise /= noise.std(axis=1, keepdims=True)
    path = np.cumsum(rng.uniform(0.1, 1) * noise[:2] * np.exp(noise[2]), axis=1)
    frames = to_gray(np.float32(video))
    return np.array([shift(f, at, order=1, mode="mirror") for f, at in zip(frames, path.T)])


def scenes(row):
    """Videos, with the name of one clip in each and that clip's speed in each frame, or 0."""
    rng = np.random.default_rng(SEED)
    for film, shots in splices(row, COUNT * (3 if "double" in row else 1), SEED):
        name = shots[0].name
        speeds = np.concatenate([[s.speed * (s.name == name)] * s.length for s in shots])
        yield film.video, name, speeds
        for _ in range(2 * (len(shots) == 1)):
            part = slice(start := rng.integers(len(speeds) - 40), start + rng.integers(40, 120))
            yield film.video[part], name, speeds[part]
            yield hand_held(film.video[part], rng), name, speeds[part]


def groups(row):
    """The frames of one scene, at one speed or several, as segmentation may meet them.

    Each gives its clip, its proposals' signs, and the share of frames that each gets right.
    """
    for video, name, speeds in scenes(row):
        splitter, present = Splitter(DownsampledVideo(video)), np.unique(speeds[speeds > 0])
        for first, last in combinations(range(len(present) + 1), 2):
            times = np.flatnonzero(splitter.measured & np.isin(speeds, present[first:last]))
            _, proposals, signs = propose(splitter.summary, times)
            if len(proposals):
                truths = [speeds[times] > speed for speed in present[first : last - 1]]
                right = [np.mean(proposals == truth, axis=1) for truth in truths]
                yield name, signs, np.max(right, axis=0) if truths else None


def table(signs, names):
    return np.array([signs[name] for name in names], float).T


def fit_choice(cases):
    """Weights under which a softmax picks a proposal that is nearly the best."""
    cases = [(table(s, CHOICE), np.log(np.exp(60 * (r - r.max())) + 1e-3)) for _, s, r in cases]

    def loss(w):
        return 0.02 * w @ w + sum(logsumexp(x @ w) - logsumexp(x @ w + good) for x, good in cases)

    return minimize(loss, np.ones(len(CHOICE)), method="L-BFGS-B", tol=1e-5).x


def main():
    rows = Parallel(-1)(delayed(lambda row: list(groups(row)))(row) for row in list(ROWS)[1:])
    cases = [case for row in rows for case in row]
    choice = fit_choice([case for case in cases if case[2] is not None and case[2].max() > 0.9])
    print("CHOICE =", dict(zip(CHOICE, choice.round(2).tolist())))
    chosen = []
    for clip, signs, right in cases:
        best = np.argmax(table(signs, CHOICE) @ choice)
        if right is None or right[best] > 0.85:
            chosen.append((table(signs, ODDS)[best], right is not None, clip))
    signs, real, clips = map(np.array, zip(*chosen))
    model = LogisticRegression(
        C=10,
        fit_intercept=False,
        class_weight={False: FALSE_ALARM, True: 1},
        solver="newton-cholesky",
    ).fit(signs, real)
    print("ODDS =", dict(zip(ODDS, model.coef_[0].round(2).tolist())))
    unseen = cross_val_predict(model, signs, real, groups=clips, cv=LeaveOneGroupOut())
    print(f"Right verdicts: {model.score(signs, real):.3f}")
    print(f"On a clip left out of the fit: {np.mean(unseen == real):.3f}")


if __name__ == "__main__":
    main()

"""Scoring moving objects against masks for only some frames."""

import numpy as np
import pytest
from PIL import Image

from dtcore.commands.cli import main
from dtcore.data.truth import UNSCORED, numbered_masks, read_numbered_truth
from dtcore.methods import f_measure
from tests.oracles.moving import disc

MASKS = disc((20, 32, 64), (16, 8), (16, 56), 6)
VIDEO = np.where(MASKS, 250, np.random.default_rng(0).integers(0, 60, MASKS.shape))


def save(folder, name, pictures):
    folder.mkdir(exist_ok=True)
    for number, picture in pictures.items():
        Image.fromarray(picture.astype(np.uint8)).save(folder / name.format(number))
    return folder


def truth_of(masks, video, frames=range(20)):
    return read_numbered_truth(numbered_masks(masks, video, frames), frames, (32, 64), (32, 64))


@pytest.fixture
def video(tmp_path):
    return save(tmp_path / "in", "frame_{}.png", dict(enumerate(VIDEO, 75)))


def test_masks_meet_the_frames_with_their_numbers(tmp_path, video, capsys):
    masks = save(
        tmp_path / "groundtruth", "gt{:04}.png", {75 + t: 255 * MASKS[t] for t in (3, 4, 15)}
    )
    truth = truth_of(tmp_path, video, range(4, 20))
    assert np.array_equal(truth[[0, 11]], MASKS[[4, 15]])
    assert (np.delete(truth, [0, 11], axis=0) == UNSCORED).all()

    output = tmp_path / "results"
    main(["segment", str(video), "--task", "moving", "--truth", str(masks), "-o", str(output)])
    found, true = np.load(output / "moving.npy")[[3, 4, 15]], MASKS[[3, 4, 15]]
    expected = 2 * (found & true).sum() / (found.sum() + true.sum())
    assert expected > 0.8
    assert f_measure(found, true) == pytest.approx(expected)
    assert f"F-measure: {expected:.3f}" in capsys.readouterr().out


def test_a_movies_frames_count_from_zero(tmp_path):
    np.save(tmp_path / "video.npy", VIDEO.astype(np.uint8))
    masks = save(tmp_path / "masks", "{}.png", {t: 255 * MASKS[t] for t in (2, 11)})
    assert np.array_equal(truth_of(masks, tmp_path / "video.npy")[[2, 11]], MASKS[[2, 11]])


def test_cdnets_greys_are_shadow_or_unscored(tmp_path, video):
    mask = np.resize([0, 50, 85, 170, 255], (32, 64))
    masks = save(tmp_path / "masks", "gt{:06}.png", {75: np.full_like(mask, 85), 76: mask})
    truth = truth_of(masks, video)
    assert (truth[0] == UNSCORED).all()
    assert truth[1, 0, :5].tolist() == [0, 0, UNSCORED, UNSCORED, 1]


def test_masks_of_other_frames_are_refused(tmp_path, video):
    with pytest.raises(ValueError, match="numbered 1 to 2"):
        truth_of(save(tmp_path / "a", "{}.png", {1: MASKS[0], 2: MASKS[1]}), video)
    with pytest.raises(ValueError, match="scores no pixel of frames 5 to 19"):
        truth_of(save(tmp_path / "b", "{}.png", {75: MASKS[0], 76: MASKS[1]}), video, range(5, 20))

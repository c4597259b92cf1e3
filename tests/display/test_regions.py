import matplotlib.pyplot as plt
import numpy as np

from dtcore.display.regions import contour_grid, overlay_labels

LABELS = np.pad(np.ones((4, 6), int), 3)


def test_overlay_tints_regions_and_leaves_the_background_and_the_input_alone():
    video = np.full((2, 10, 12, 3), 100, np.uint8)
    overlay = overlay_labels(video, LABELS)
    assert np.array_equal((overlay[1] != 100).any(axis=-1), LABELS == 1)
    assert (video == 100).all()


def test_contours_run_between_the_pixels():
    fig = contour_grid({"row": [{"frame": np.zeros((10, 12)), "labels": LABELS}]})
    outline = fig.axes[0].collections[0].get_paths()[0].vertices
    plt.close(fig)
    assert [*outline.min(axis=0), *outline.max(axis=0)] == [2.5, 2.5, 8.5, 6.5]

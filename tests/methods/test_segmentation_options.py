"""Every numeric option of segmentation refuses nonsense by name, whatever the method."""

from functools import partial

import numpy as np
import pytest

import dtcore as dt
from dtcore.methods import frames, spatial, temporal

VIDEO = np.random.default_rng(0).random((12, 16, 16))
POINTS, POLYNOMIAL = VIDEO[0, :, :3], np.ones(6)
CALLS = [
    *(
        (partial(dt.segment_regions, VIDEO, method=m), "n_regions order smoothness max_iterations")
        for m in ("auto", "ar", "signature", "gpca")
    ),
    *(
        (partial(dt.segment_moving, VIDEO, method=m), "n_regions order window smoothness")
        for m in ("auto", "window", "gpca", "recursive")
    ),
    *((partial(dt.segment_events, VIDEO, method=m), "n_events order") for m in ("auto", "gpca")),
    (partial(dt.identify_switched_ar, POINTS, order=1, n_models=2), "order n_models seed"),
    (partial(spatial.signature_maps, VIDEO), "order stride"),
    (partial(spatial.lag_products, VIDEO), "order"),
    (partial(spatial.starting_circles, (16, 16)), "n_regions"),
    (partial(spatial.describe_pixels, VIDEO), "factor"),
    (partial(frames.shrink, VIDEO), "factor"),
    (partial(temporal.regressors, POINTS), "order"),
    (partial(temporal.veronese, POINTS), "degree"),
    (partial(temporal.fit_polynomial, POINTS), "degree"),
    (partial(temporal.gradients, POLYNOMIAL, POINTS), "degree"),
    (partial(temporal.update_polynomial, POLYNOMIAL, POINTS, degree=2), "degree gain"),
    (partial(temporal.track_polynomial, POINTS, degree=2), "degree gain"),
]


@pytest.mark.parametrize(("call", "options"), CALLS)
def test_nonsense_is_refused_by_name(call, options):
    for option in options.split():
        for value in (-5, np.nan, np.inf, True, "3"):
            with pytest.raises(ValueError, match=option):
                call(**{option: value})

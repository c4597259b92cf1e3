"""Dynamical systems in computer vision: dynamic textures, recognition and segmentation.

Time is the first axis: a video is ``(T, H, W)`` or ``(T, H, W, 3)``, a track is ``(T, p)``.
"""

from importlib import import_module
from typing import Any

__version__ = "0.2.2"

# Each name is imported on first use, so that a command loads only what it needs.
_MODULES = {
    "read_video": "data.video_reading",
    "video_info": "data.video_reading",
    "write_video": "data.video_writing",
    "read_tracks": "data.tracks",
    "fit_texture": "methods.models.texture_fit",
    "TextureModel": "methods.models.texture",
    "load_model": "methods.models.texture",
    "StateSpace": "methods.models.state_space",
    "n4sid": "methods.models.n4sid",
    "subspace_angles": "methods.recognition.martin",
    "martin_distance": "methods.recognition.martin",
    "cepstral_distance": "methods.recognition.cepstrum",
    "binet_cauchy_kernel": "methods.recognition.binet_cauchy",
    "binet_cauchy_distance": "methods.recognition.binet_cauchy",
    "distance_matrix": "methods.recognition.distance_matrix",
    "fit_models": "methods.recognition.corpus",
    "cluster_models": "methods.recognition.clustering",
    "DynamicsClassifier": "methods.recognition.classifier",
    "identify_switched_ar": "methods.temporal.switched_ar",
    "segment_regions": "methods.spatial.regions",
    "segment_events": "methods.temporal.events",
    "segment_moving": "methods.spatiotemporal.moving",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'dtcore' has no attribute {name!r}")
    return getattr(import_module(f"dtcore.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)

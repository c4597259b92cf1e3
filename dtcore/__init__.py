"""Dynamical systems in computer vision: dynamic textures, recognition and segmentation.

Time is the first axis: a video is ``(T, H, W)`` or ``(T, H, W, 3)``, a track is ``(T, p)``.
"""

from dtcore.exports import export

__version__ = "0.3.0"

__getattr__, __dir__, __all__ = export(
    __name__,
    {
        "data.video_reading": ["read_video", "video_info"],
        "data.video.writing": ["write_video"],
        "data.matching": ["read_clips"],
        "data.video_source": ["VideoInfo"],
        "data.tracks.reading": ["read_tracks", "track_info", "TrackInfo"],
        "methods.models.texture_fit": ["fit_texture"],
        "methods.models.texture": ["TextureModel"],
        "methods.models.switched_texture": ["fit_switched_texture", "SwitchedTexture"],
        "data.model_file": ["load_model", "save_model"],
        "methods.models.kalman": ["kalman_filter", "kalman_smoother", "Estimates"],
        "methods.models.local_ar": ["fit_local_ar", "LocalAR"],
        "methods.models.refinement": ["refine"],
        "methods.models.mixture": ["fit_mixture", "Mixture"],
        "methods.models.state_space": ["StateSpace"],
        "methods.models.n4sid": ["n4sid"],
        "methods.recognition.martin": ["subspace_angles", "martin_distance"],
        "methods.recognition.cepstrum": ["cepstral_distance"],
        "methods.recognition.binet_cauchy": ["binet_cauchy_kernel", "binet_cauchy_distance"],
        "methods.recognition.divergences": ["kl_divergence", "bhattacharyya_distance"],
        "methods.recognition.kernel_texture": ["fit_kernel_texture", "KernelTexture"],
        "methods.recognition.distance_matrix": ["distance_matrix"],
        "methods.recognition.corpus": ["fit_models"],
        "methods.recognition.clustering": ["cluster_models", "Clusters"],
        "methods.recognition.classifier": ["DynamicsClassifier"],
        "methods.temporal.switched_ar": ["identify_switched_ar", "SwitchedAR"],
        "methods.temporal.switching": ["fit_switching", "Switching", "Autoregression"],
        "methods.spatial.regions": ["segment_regions"],
        "methods.spatial.level_sets": ["Regions"],
        "methods.temporal.events": ["segment_events", "Events"],
        "methods.camera": ["stabilize", "camera_path"],
        "methods.spatiotemporal.moving": ["segment_moving", "MovingSegmentation"],
    },
)

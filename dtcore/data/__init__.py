"""Reading and writing files, the registry of downloads, and simulators."""

from dtcore.exports import export

__getattr__, __dir__, __all__ = export(
    __name__,
    {
        "clip_folders": ["track_files"],
        "composites": [
            "blob_mask",
            "compose",
            "double_speed",
            "flames_over",
            "region_layout",
            "rotated",
            "standardise",
        ],
        "datasets.activities": ["Activities", "load_bees", "load_exercises"],
        "datasets.clips": ["Origin", "PACKAGED", "load_clip", "load_clips", "own_clip"],
        "datasets.crossings": [
            "canoe_clip",
            "crossing",
            "foreground_clip",
            "lost_and_found",
        ],
        "datasets.labelled": ["LabelledClips", "load_labelled", "load_traffic"],
        "datasets.outlines": ["outlined_clip"],
        "datasets.patches": [
            "SHAKY",
            "cut_patches",
            "halve_clips",
            "scattered_patches",
            "shaky_patches",
        ],
        "datasets.plants": ["load_plant"],
        "datasets.splices": ["Shot", "bikes", "interview", "splice"],
        "gait_sets": ["captured_gaits", "filmed_walkers", "wearable_gaits"],
        "simulators": ["simulate"],
        "simulators.bird": ["LEAVES", "RETURNS", "bird_on_water"],
        "simulators.walker": ["walker"],
        "video_reading": ["iter_frames"],
    },
)

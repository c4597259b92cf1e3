"""The endings of the file names that hold video."""

MOVIES = {".3gp", ".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg"}
MOVIES |= {".mts", ".mxf", ".ogv", ".ts", ".webm", ".wmv"}
ARRAYS = {".mat", ".npy"}  # which may hold something else, such as a track
PICTURES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
# A TIFF or a WebP may be a video too: `image_stacks.is_stack` looks inside it.
VIDEOS = MOVIES | ARRAYS | {".gif"}

"""Video files: movies, stacks of pictures and arrays."""

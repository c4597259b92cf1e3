"""Models, distances and segmentation: arrays in, arrays out."""

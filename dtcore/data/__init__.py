"""Reading and writing files, the registry of downloads, and simulators."""

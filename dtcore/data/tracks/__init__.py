"""Track files: tables and motion capture."""

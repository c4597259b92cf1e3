"""The command line: the book, single runs, sweeps, the course, and your own files."""

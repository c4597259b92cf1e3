"""``python -m dtcore`` is the ``dtcore`` command."""

from dtcore.commands.cli import main

if __name__ == "__main__":
    raise SystemExit(main())

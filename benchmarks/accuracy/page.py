"""The accuracy page, and the parts that its sections are made of."""

from dtcore.atomic import atomic_path
from dtcore.project import PROJECT

INTRODUCTION = """\
# Accuracy

`make accuracy` measured everything here, on real data unless a table says otherwise. Each method
has one setting for all the clips of a benchmark. [The data page](data.md) has the credits.

`make accuracy` also draws each benchmark's worst case. Those pictures hold footage that states no
terms, so they appear only in a book that you build afterwards, with `--data auto` or `real`.
"""


def table(header, rows):
    """A Markdown table. Floats get two decimals."""
    lines = [header, ["---"] * len(header), *rows]
    cells = ([f"{c:.2f}" if isinstance(c, float) else str(c) for c in line] for line in lines)
    return "".join(f"| {' | '.join(line)} |\n" for line in cells)


def picture(figure, name, description):
    """Save a Matplotlib figure outside the repository's files, and give the line that shows it."""
    with atomic_path(PROJECT / "_build/accuracy" / f"{name}.png") as scratch:
        figure.savefig(scratch)
    return f"![{description}](accuracy/{name}.png)\n"


def write_page(sections, order):
    """Replace these sections of the page, which are keyed by topic, and keep the others."""
    path = PROJECT / "book/accuracy.md"
    old = path.read_text(encoding="utf-8").split("\n(accuracy-")[1:] if path.exists() else []
    sections = dict(part.split(")=\n", 1) for part in old) | sections
    parts = [f"(accuracy-{topic})=\n{sections[topic]}" for topic in order if topic in sections]
    with atomic_path(path) as scratch:
        scratch.write_text("\n".join([INTRODUCTION, *parts]), encoding="utf-8")

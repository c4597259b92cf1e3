"""The copies that `dtcore lab` writes read without MyST, and never replace a reader's edits."""

import json
import re
import shutil
from pathlib import Path

import nbformat
import pytest

from dtcore.commands.chapters import chapter_paths
from dtcore.commands.cli import main
from dtcore.commands.plain_notebook import markdown_cell, plain_notebook
from dtcore.data import load_clips, own_clip
from dtcore.project import PROJECT

CHAPTER = """\
# Title

See {cite}`doretto2003dynamic,doretto2003editable`, [a page](gone.md#part) and $[a](b)$.

````{exercise} Hard
:label: one
Prove it.

```{dropdown} A hint
Use $x$.
```
````

```{solution-start} one
:class: dropdown
```

Because.

```{solution-end}
```

Back to the text.

```python
print("kept")
```
"""


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_markup_becomes_plain_and_only_the_solution_is_folded():
    cells = plain_notebook({"cells": [markdown_cell(CHAPTER)]})["cells"]
    start, exercise, heading, solution, end, rest, references = (c["source"] for c in cells)
    assert "[Doretto et al., 2003; Doretto and Soatto, 2003], a page and $[a](b)$." in start
    assert exercise.startswith("### Exercise 1 (Hard)\n\nProve it.\n\n<details ")
    assert [heading, solution, end] == ["#### Solution", "Because.", "### Continued"]
    assert [bool(cell["metadata"]) for cell in cells] == [0, 0, 1, 0, 0, 0, 0]
    assert rest.endswith('```python\nprint("kept")\n```')
    assert "Editable dynamic textures" in references


def test_every_copy_is_valid_has_no_markup_and_links_only_to_other_copies():
    assert main(["lab", "--no-start"]) == 0
    assert len(list(Path("lab").glob("*.ipynb"))) == len(chapter_paths()) + 1
    for path in Path("lab").rglob("*.ipynb"):
        notebook = nbformat.read(path, 4)
        nbformat.validate(notebook)
        text = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
        assert not re.search(r"(?m)^ *[`:]{3,}\{|(?<!`)\{[a-z:]+\}`|^:(label|class):", text), path
        for target in re.findall(r"\]\((?!http)(\S+?\.(?:ipynb|md))", text):
            assert (path.parent / target).is_file(), (path, target)


def test_a_new_edition_replaces_only_the_copies_that_were_not_edited(capsys):
    shutil.copytree(PROJECT / "book", "book", ignore=shutil.ignore_patterns("*.md"))
    Path("book/_toc.yml").write_text("- file: notebooks/13-run\n- file: notebooks/01-edited")
    Path("notebooks").mkdir()

    def publish(text):
        for name in ("01-edited", "02-damaged", "13-run"):
            cells = [markdown_cell(f"# {name}"), nbformat.v4.new_code_cell(text)]
            Path(f"notebooks/{name}.ipynb").write_text(json.dumps({"cells": cells, "metadata": {}}))
        assert main(["lab", "--no-start"]) == 0

    publish("first")
    edited, damaged, run = (Path(f"lab/{name}.ipynb") for name in ("edited", "damaged", "run"))
    edited.write_text(edited.read_text().replace("first", "mine"))
    damaged.write_text("{half a file")
    run.write_text(run.read_text().replace('"execution_count": null', '"execution_count": 1'))
    publish("first")
    assert '"execution_count": 1' in run.read_text()
    publish("second")
    assert "mine" in edited.read_text() and damaged.read_text() == "{half a file"
    assert "second" in run.read_text() and f"Kept your {edited}" in capsys.readouterr().out
    contents = Path("lab/0-contents.ipynb").read_text()
    assert re.findall(r"\((\w+)\.ipynb", contents) == ["run", "edited", "damaged"]


def test_an_error_says_where_it_looked_or_which_keys_there_are():
    with pytest.raises(FileNotFoundError, match=re.escape(str(Path.cwd() / "absent.mp4"))):
        own_clip("absent.mp4")
    with pytest.raises(ValueError, match="size, crop, start and stop, got 'gray'"):
        load_clips([], "auto", "my.mp4", {"gray": True})

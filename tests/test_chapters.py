"""The shape that every chapter shares, and running each on a reader's own video."""

import json

import pytest

import dtcore as dt
from dtcore.commands.chapters import chapter_paths, read_chapter
from dtcore.commands.execution import execute, plan, recorded
from dtcore.data.datasets.clips import packaged_video

CHAPTERS = {path.stem: read_chapter(path) for path in chapter_paths()}


@pytest.mark.parametrize("name", CHAPTERS)
def test_shape(name):
    chapter = CHAPTERS[name]
    assert "seed" in chapter.defaults and all(chapter.comments.values())
    assert not any(cell.get("outputs") for cell in json.loads(chapter.text)["cells"])
    assert chapter.text.count("{exercise}") == chapter.text.count("{solution-start}") >= 2
    assert "slider(" in chapter.text


@pytest.mark.slow
@pytest.mark.parametrize("name", [n for n, c in CHAPTERS.items() if "video" in c.defaults])
def test_runs_on_a_readers_video(name, tmp_path):
    path = tmp_path / "my $clip$ é.mp4"
    dt.write_video(path, dt.read_video(packaged_video("carphone_pristine.mp4")))
    outcome = execute(plan(CHAPTERS[name], {"video": str(path)}, sliders=False))
    assert not outcome.error
    assert "Your data: my $clip$" in json.dumps(outcome.notebook)


@pytest.mark.slow
def test_a_seed_fixes_the_results():
    def results(seed):
        task = plan(
            CHAPTERS["01-linear-systems"], {"source": "simulated", "seed": seed}, sliders=False
        )
        return recorded(execute(task).notebook, "record")

    assert results(1) == results(1) != results(2)

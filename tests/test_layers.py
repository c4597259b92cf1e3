import ast
import re
import subprocess
import sys
from importlib import import_module

import pytest

import dtcore
from dtcore.project import PACKAGE, PROJECT

LAYERS = ["methods", "data", "display", "commands"]
# The lowest layer that may use each library.
LIBRARIES = {"av": "data", "requests": "data", "matplotlib": "display", "IPython": "display"}


@pytest.mark.parametrize("layer", LAYERS[:-1])
def test_imports_point_down(layer):
    above = LAYERS[LAYERS.index(layer) + 1 :]
    barred = [f"dtcore.{name}" for name in above] + [k for k, v in LIBRARIES.items() if v in above]
    for file in (PACKAGE / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not getattr(node, "level", 0), f"{file} has a relative import"
                start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for alias in node.names:
                    name = f"{start}{alias.name}."
                    assert not name.startswith(tuple(f"{b}." for b in barred)), f"{file}: {name}"


def test_starting_up_loads_nothing_heavy():
    code = "import sys, dtcore.commands.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "matplotlib", "IPython", "sklearn"} & set(loaded)


@pytest.mark.parametrize("name", dtcore.__all__)
def test_every_public_name_is_documented(name):
    assert getattr(dtcore, name).__doc__
    page = (PACKAGE.parent / "book/api.md").read_text(encoding="utf-8")
    assert f"dtcore.{name}\n" in page.replace("()", "")


def test_chapters_import_only_from_the_packages_on_the_api_page():
    page = (PROJECT / "book/api.md").read_text(encoding="utf-8")
    public = re.findall(r"automodule:: (\S+)", page)
    assert len(public) < 10
    for package in map(import_module, public):
        assert all(getattr(package, name) is not None for name in package.__all__)
    for notebook in [*PROJECT.glob("notebooks/*.ipynb"), *PROJECT.glob("book/*.ipynb")]:
        used = re.findall(r"(?:from|import) (dtcore\.[\w.]+)", notebook.read_text(encoding="utf-8"))
        assert set(used) <= set(public), notebook.name


def test_importing_changes_no_setting_of_matplotlib():
    code = (
        "import matplotlib; before = matplotlib.rcParams.copy()\n"
        "from dtcore import *; from dtcore.display import *\n"
        "assert dict.items(matplotlib.rcParams) == dict.items(before)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)

"""`./do docs` fails for a broken link, and for a public name without a docstring."""

import runpy
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import luna_soc  # noqa: F401 - it puts its copy of amaranth-soc on the path
import pytest

DOCS = Path(__file__).parents[1] / "docs"


@pytest.fixture(scope="module")
def reference():
    return SimpleNamespace(**runpy.run_path(str(DOCS / "_extensions/python_reference.py")))


def test_every_public_name_has_a_docstring(reference):
    modules = reference.public_modules()
    assert {"amaranth_pairing", "amaranth_pairing.cores", "amaranth_pairing.boards"} <= {
        m.__name__ for m in modules
    }
    assert [name for module in modules for name in reference.undocumented(module)] == []


def test_a_missing_docstring_is_found(reference):
    @dataclass
    class Bare:
        width: int

    class Told:
        """It has one."""

        def method(self):
            pass

        @property
        def told(self):
            """So has this."""

        def _private(self):
            pass

    def function():
        pass

    for value in (Bare, Told, function):
        value.__module__ = "amaranth_pairing.made_up"
    values = {"Bare": Bare, "Told": Told, "function": function, "CONSTANT": object()}
    module = SimpleNamespace(__all__=list(values), **values)
    assert list(reference.undocumented(module)) == ["Bare", "Told.method", "function", "CONSTANT"]


def test_a_broken_link_fails_the_build(tmp_path):
    """With the manual's settings, but without its reference, which takes longer."""
    links = ("absent.md", "index.md#absent", "#amaranth_pairing.absent")
    (tmp_path / "index.md").write_text("# Title\n\n" + " ".join(f"[text]({link})" for link in links))
    options = ["--conf-dir", DOCS, "--define", "extensions=myst_parser", "--fail-on-warning", "--quiet"]
    command = [sys.executable, "-m", "sphinx", *options, "--builder", "dummy", tmp_path, tmp_path / "out"]
    done = subprocess.run(command, text=True, capture_output=True)
    assert (done.returncode, done.stderr.count("myst.xref_missing")) == (1, len(links))

"""Every command of the tutorials runs, and prints what the page shows. CI follows them with a wheel."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.tutorials import Step, follow, matches, steps_of

ROOT = Path(__file__).parents[1]
TUTORIALS = ("first-signature", "soc", "own-formula")


def steps(name):
    return list(steps_of((ROOT / f"docs/tutorials/{name}.md").read_text("utf-8")))


def test_every_tutorial_is_listed_and_has_steps():
    assert {page.stem for page in (ROOT / "docs/tutorials").iterdir()} == set(TUTORIALS)
    assert all(len(steps(name)) >= 5 for name in TUTORIALS)


@pytest.mark.slow
@pytest.mark.verilator
@pytest.mark.parametrize("name", TUTORIALS)
def test_a_tutorial_in_this_environment(name, tmp_path):
    path = str(Path(sys.executable).parent) + os.pathsep + os.environ["PATH"]
    follow([step for step in steps(name) if not step.installs], tmp_path, os.environ | {"PATH": path})


@pytest.mark.slow
@pytest.mark.parametrize("source", ["clone", "wheel"])
def test_the_tutorials_from_a_fresh_install(source, tmp_path):
    """Of the last commit, in a new environment that pip fills from its index."""
    toolkit = tmp_path / "clone"
    subprocess.run(["git", "clone", "--quiet", ROOT, toolkit], check=True)
    if source == "wheel":
        subprocess.run(
            [sys.executable, "-P", "-m", "build", "--no-isolation", "--wheel", toolkit], check=True
        )
        [toolkit] = (toolkit / "dist").iterdir()
    ours = Path(sys.executable).parent
    path = os.pathsep.join(folder for folder in os.get_exec_path() if Path(folder) != ours)
    environment = os.environ | {"TOOLKIT": str(toolkit), "PATH": path, "PYTHONPATH": ""}
    (folder := tmp_path / "reader").mkdir()
    follow([step for name in TUTORIALS for step in steps(name)], folder, environment)


@pytest.mark.parametrize(
    "shown, printed, verdict",
    [
        ("valid\n", "valid\n", True),
        ("valid\n", "invalid\n", False),
        ("...\nvalid\n", "valid\n", True),
        ("...\nvalid\n", "compiling\nvalid\n", True),
        ("...\nvalid\n", "compiling\ninvalid\n", False),
        ("", "a warning\n", False),
        ("cycles: 100\n", "cycles: 101\n", False),
        ("300 cycles, 100 of them\n", "310 cycles, 100 of them\n", True),
        ("300 cycles, 100 of them\n", "300 cycles, 101 of them\n", False),
        ("took ... s\n", "took 3 s\n", True),
        ("LUTs  1,000 of 5,280\n", "LUTs  950 of 5,280\n", True),
        ("LUTs  1,000 of 5,280\n", "LUTs  2,000 of 5,280\n", False),
    ],
)
def test_output_is_compared(shown, printed, verdict):
    assert matches(shown, printed) == verdict


def test_a_page_is_followed_in_one_shell(tmp_path):
    page = "Save as `a.txt`:\n\n```text\nit's\n```\n\n"
    page += "```console\n$ A=b\n$ cat a.txt; \\\n  echo $A\nit's\nb\n```\n"
    follow(list(steps_of(page)), tmp_path, os.environ)
    assert (tmp_path / "a.txt").read_text() == "it's\n"


@pytest.mark.parametrize("command, reason", [("false", "This command failed"), ("echo a", "The page has")])
def test_a_step_that_goes_wrong_fails(command, reason, tmp_path):
    with pytest.raises(AssertionError, match=reason):
        follow([Step(command, "", installs=False)], tmp_path, os.environ)

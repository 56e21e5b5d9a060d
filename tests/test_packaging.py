"""What a wheel holds, and the set-up script."""

import email
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from amaranth.back import verilog

from amaranth_pairing.arithmetic import ModularAdder

ROOT = Path(__file__).parents[1]
FOLDERS = {
    "amaranth_pairing": "amaranth_pairing",
    "boards": "amaranth_pairing/boards",
    "examples": "amaranth_pairing/examples",
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A copy of the source, free of earlier builds, and the wheel made from its sdist."""
    source = tmp_path_factory.mktemp("source")
    for name in FOLDERS:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__", ".*", "*~"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    subprocess.run([sys.executable, "-P", "-m", "build", "--no-isolation"], cwd=source, check=True)
    [path] = (source / "dist").glob("*.whl")
    with zipfile.ZipFile(path) as wheel:
        yield source, wheel


def test_the_wheel_holds_every_file_of_the_package_and_nothing_else(built):
    source, wheel = built
    expected = {
        f"{place}/{path.relative_to(source / name).as_posix()}"
        for name, place in FOLDERS.items()
        for path in (source / name).rglob("*")
        if path.is_file()
    }
    assert {"amaranth_pairing/py.typed", "amaranth_pairing/boards/ulx3s.py"} <= expected
    assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
    [entry_points] = [name for name in wheel.namelist() if name.endswith("entry_points.txt")]
    assert b"pytest" not in wheel.read(entry_points)


def test_the_manuals_way_to_verilog_needs_no_yosys_on_the_path(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "module top(" in verilog.convert(ModularAdder(modulus=1009).create())


def test_a_plain_install_is_light_and_licensed(built):
    _, wheel = built
    [name] = [name for name in wheel.namelist() if name.endswith(".dist-info/METADATA")]
    metadata = email.message_from_bytes(wheel.read(name))
    needs = {
        re.match(r"[\w-]+", line)[0] for line in metadata.get_all("Requires-Dist") if "extra" not in line
    }
    assert needs == {
        "amaranth",
        "jinja2",
        "platformdirs",
        "psutil",
        "pycryptodome",
        "pyserial",
        "sympy",
    }
    assert any(line.startswith("amaranth[builtin-yosys]") for line in metadata.get_all("Requires-Dist"))
    assert metadata["License-Expression"] == "BSD-2-Clause"
    assert name.replace("METADATA", "licenses/LICENSE") in wheel.namelist()


@pytest.mark.parametrize(
    ("prelude", "job", "status", "reason"),
    [
        ("pass", "bake", 2, "unknown job 'bake'"),
        ("sys.version_info = (3, 9, 0)", "setup", 4, "Python 3.11 or later is needed"),
        ("sys.executable = 'absent'", "setup", 4, "install python3-venv"),
        ("os.environ['PATH'] = ''", "test", 4, "a C++ compiler"),
    ],
)
def test_the_script_says_what_is_missing(prelude, job, status, reason, tmp_path):
    shutil.copy(ROOT / "do", tmp_path)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    script = f"import os, runpy, sys; {prelude}; runpy.run_path('do', run_name='__main__')"
    done = subprocess.run([sys.executable, "-c", script, job], cwd=tmp_path, text=True, capture_output=True)
    [line] = done.stderr.splitlines()
    assert (done.returncode, reason in line) == (status, True)
    assert not (tmp_path / ".venv").exists()


def test_pytest_does_not_take_the_vectors_for_tests(tmp_path):
    command = [sys.executable, "-m", "pytest", "-p", "pytest_vectors", "--vectors", str(tmp_path), "--help"]
    # So it needs no install. `.ci/run` tries the one that `./do` makes.
    plugin = {"PYTHONPATH": str(ROOT / "tests/plugin"), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    printed = subprocess.check_output(command, cwd=ROOT, env=os.environ | plugin, text=True)
    assert "add the conformance run" in printed


@pytest.mark.parametrize(("folder", "reason"), [("absent", "is not a folder"), (".", "bn256Add.json")])
def test_missing_vectors_are_no_pass(folder, reason, tmp_path):
    arguments = [f"--vectors={tmp_path / folder}", "tests/protocols/test_conformance.py"]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *arguments], cwd=ROOT, text=True, capture_output=True
    )
    assert (done.returncode > 0, reason in done.stdout + done.stderr) == (True, True)

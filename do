#!/usr/bin/env python3
"""Set up .venv, and then do one job in it.

  ./do bitstream [EXAMPLE] [OPTION ...]   build an example (default: lightweight, for the iCEBreaker)
  ./do test [PYTEST OPTION ...]           run the tests; --vectors DIR adds the conformance run
  ./do lint                               run ruff, pyright and import-linter
  ./do docs                               build the manual into build/docs, and check its links and names
  ./do benchmark [--check]                measure every preset into docs/performance.md; or compare cycles
  ./do setup                              only install; then use .venv/bin/amaranth-pairing

It needs Python 3.11 or later. The tests also need a C++ compiler.
"""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
SCRIPTS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(SCRIPTS / ("python.exe" if os.name == "nt" else "python"))
EXTRAS = {
    "bitstream": "flow",
    "test": "test",
    "lint": "dev",
    "docs": "docs",
    "benchmark": "benchmark",
    "setup": "flow",
}

# Parallel tests would each compile the same YoWASP tool, and all write it to the same file.
WARM_UP = """
import subprocess
from amaranth_pairing._tools import find_tool
for name in ("yosys", "nextpnr-ecp5", "nextpnr-ice40", "ecppack", "ecppll", "icepack", "icepll"):
    subprocess.run([*find_tool(name).command, "--help"], capture_output=True)
"""


def fail(reason: str, status: int = 4) -> None:
    print("do: " + reason, file=sys.stderr)
    sys.exit(status)


def succeeds(*command: str) -> bool:
    try:
        return subprocess.call(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) == 0
    except OSError:
        return False


def install(extra: str) -> None:
    """A stamp is written last and names the checkout, so an interrupted or moved set-up is redone."""
    stamp = VENV / ("installed-" + extra)
    state = hashlib.sha256(os.fsencode(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if os.path.exists(PYTHON) and stamp.exists() and stamp.read_text() == state:
        return
    if not succeeds(PYTHON, "-m", "pip", "--version"):
        if not succeeds(sys.executable, "-c", "import ensurepip, venv"):
            fail("this Python cannot make a virtual environment; on Debian or Ubuntu, install python3-venv")
        print("Making " + str(VENV), file=sys.stderr)
        if not succeeds(sys.executable, "-m", "venv", str(VENV)) or not succeeds(PYTHON, "-m", "pip"):
            fail("cannot make " + str(VENV) + "; check that the folder is writable, or delete it")
    print("Installing the package with its " + extra + " extra; this takes a minute", file=sys.stderr)
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    wanted = ["--editable", ".[" + extra + "]"]
    if extra not in ("flow", "docs"):
        wanted += ["--editable", "./tests/plugin"]  # for `pytest --vectors DIR`
    if subprocess.call([*pip, *wanted], cwd=ROOT) != 0:
        fail("pip could not install the package; it says why above")
    stamp.write_text(state)


def become(*command: str) -> None:
    """Hand over to the command, so that it gets our signals and we leave no process behind."""
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)


def main(job: str = "--help", *arguments: str) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - any python3 may run this script
        fail("Python 3.11 or later is needed, and this is " + sys.version.split()[0])
    if job in ("-h", "--help"):
        print(__doc__, end="")
        return
    if job not in EXTRAS:
        fail("unknown job " + repr(job) + "; the jobs are " + ", ".join(EXTRAS), 2)
    if arguments and job in ("lint", "docs", "setup"):
        fail(job + " takes no arguments", 2)
    compilers = (os.environ.get("CXX") or "c++", "g++", "clang++")
    if job == "test" and not any(map(shutil.which, compilers)):
        fail("the tests simulate compiled models and so need a C++ compiler; install g++ or clang++")
    install(EXTRAS[job])
    os.environ["PATH"] = str(SCRIPTS) + os.pathsep + os.environ.get("PATH", "")

    if job == "bitstream":
        example = [] if arguments and not arguments[0].startswith("-") else ["lightweight"]
        become(PYTHON, "-m", "amaranth_pairing.examples", *example, *arguments)
    os.chdir(ROOT)
    if job == "test":
        if subprocess.call([PYTHON, "-c", WARM_UP]) != 0:
            fail("the FPGA tools could not be started")
        become(
            PYTHON, "-m", "pytest", "--numprocesses=auto", "--maxprocesses=8", "--dist=worksteal", *arguments
        )
    if job == "docs":
        # From scratch, since Sphinx repeats no warning about a page that has not changed.
        become(PYTHON, "-m", "sphinx", "--fresh-env", "--fail-on-warning", "--quiet", "docs", "build/docs")
    if job == "benchmark":
        become(PYTHON, "benchmarks/measure_performance.py", *arguments)
    if job == "lint":
        checks = [
            [PYTHON, "-m", "ruff", "check"],
            [PYTHON, "-m", "ruff", "format", "--check"],
            [PYTHON, "-m", "pyright", "--pythonpath", PYTHON],
            [str(SCRIPTS / "lint-imports")],
        ]
        statuses = [subprocess.call(check) for check in checks]
        sys.exit(any(statuses))


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except KeyboardInterrupt:
        fail("interrupted", 130)

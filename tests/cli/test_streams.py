"""No failure ends with status 1, which means "invalid"."""

import os
import subprocess
import sys

import pytest

from amaranth_pairing.cli.options import run_command


@pytest.mark.parametrize(
    ("arguments", "status"),
    [("run pairing - <&-", 3), ("--version >&-", 0), ("run pairing --curve none 2>&-", 2)],
)
def test_a_closed_standard_stream(arguments, status):
    command = ["sh", "-c", f'"$0" -m amaranth_pairing {arguments}', sys.executable]
    done = subprocess.run(command, text=True, capture_output=True)
    assert (done.returncode, done.stdout) == (status, "")
    assert "Traceback" not in done.stderr


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize(
    ("body", "redirection", "status"),
    [
        ("print('invalid') or 1", ">/dev/full", 4),
        ("print('invalid') or 1", ">/dev/full 2>&1", 4),
        ("print('cycles: 5', file=sys.stderr) or 0", "2>/dev/full", 4),
        ("print('a part') or options.ArgumentParser().error('no')", ">/dev/full 2>&1", 2),
    ],
)
def test_a_full_standard_stream(body, redirection, status):
    program = "import sys; from amaranth_pairing.cli import options; "
    program += f"sys.exit(options.run_command(lambda: {body}, 'it'))"
    command = ["sh", "-c", f'PYTHONUNBUFFERED= "$0" -c "$1" {redirection}', sys.executable, program]
    done = subprocess.run(command, text=True, capture_output=True)
    assert (done.returncode, "Traceback" in done.stderr) == (status, False)


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        (MemoryError(), "out of memory"),
        (RecursionError("deep"), "RecursionError: deep"),
        (AssertionError("two\nlines"), "AssertionError: two lines"),
        (ValueError(f"bad literal {'5a' * 32}"), "ValueError: bad literal [hidden]"),
        (SystemExit(1), "SystemExit: 1"),
        (SystemExit("stop"), "SystemExit: stop"),
        (BaseException("panic"), "BaseException: panic"),
    ],
)
def test_a_crash_is_no_verdict(error, reason, capsys):
    def crash():
        raise error

    assert run_command(crash, "it") == 4
    assert reason in capsys.readouterr().err.splitlines()[-1]


TERMINATED_BY_ITS_TOOL = """
import contextlib, pathlib, sys
from amaranth_pairing._tools import Tool
from amaranth_pairing.cli.options import run_command
from amaranth_pairing.cli.program_file import blaming
tool = "import os, signal, time; time.sleep(0.2); os.kill(os.getppid(), signal.SIGTERM); time.sleep(60)"
def command():
    with blaming(pathlib.Path("mine.py")) if sys.argv[1] == "user" else contextlib.nullcontext():
        Tool("router", (sys.executable, "-c", tool), "1").run()
sys.exit(run_command(command, "it"))
"""


@pytest.mark.parametrize("started_by", ["toolkit", "user"])
def test_sigterm_during_a_tool_is_nobodys_fault(started_by):
    command = [sys.executable, "-c", TERMINATED_BY_ITS_TOOL, started_by]
    done = subprocess.run(command, text=True, capture_output=True)
    assert (done.returncode, done.stderr) == (143, "it: terminated\n")

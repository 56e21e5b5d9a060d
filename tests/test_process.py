"""A tool that fails, hangs or outlives its caller. Python scripts stand in for the tools."""

import itertools
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from amaranth_pairing import ToolError, _children
from amaranth_pairing._progress import Stage, silent
from amaranth_pairing._tools import Tool

PYTHON = Tool("python", (sys.executable, "-c"), "3")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("AMARANTH_PAIRING_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_a_failure_gives_the_fatal_line_and_keeps_the_log(tmp_path, cache):
    tool = "print('0 errors so far, error checks on'); print('ERROR: no room.'); print('bye'); exit(1)"
    with pytest.raises(ToolError) as failure:
        PYTHON.run(tool, stage=Stage("fitting", tmp_path / "fit.log", silent))
    assert str(failure.value) == f"fitting failed: ERROR: no room; the log is {cache / 'failed' / 'fit.log'}"
    assert "bye" in (cache / "failed" / "fit.log").read_text()


def test_a_tool_that_cannot_start_is_a_tool_error(tmp_path):
    with pytest.raises(ToolError, match=r"cannot run .*absent"):
        Tool("fitter", (str(tmp_path / "absent"),), "1").run(
            stage=Stage("fitting", tmp_path / "fit.log", silent)
        )


def test_a_long_run_reports_how_far_it_is(tmp_path, monkeypatch):
    monkeypatch.setattr(_children, "_HEARTBEAT_SECONDS", 0.05)
    line = "Info:      12000 |     3021       8978 |  101   899 |      4711|       0.30       3.52|"
    tool = f"import os, time\nprint({line!r}, flush=True)\nfor _ in range(600):\n"
    tool += "  if os.path.exists('seen'): exit(0)\n  time.sleep(0.1)\nexit(1)"

    def progress(message):
        if message.endswith("routing, 4711 arcs left"):
            (tmp_path / "seen").touch()

    PYTHON.run(tool, stage=Stage("routing", tmp_path / "routing.log", progress))


def test_placing_is_over_once_the_global_nets_are_routed(tmp_path):
    lines = ["at iteration #2: temp = 0.000000", "Routing globals...", "'word' is routed using segments."]
    log = tmp_path / "routing.log"
    log.write_text("".join(f"Info: {line}\n" for line in lines))
    assert Stage("routing", log, print).milestone() == "routing the global nets"


def router_log(overused):
    lines = (f"Info:     iter={n} wires=893416 overused={k} overuse={k}\n" for n, k in enumerate(overused, 1))
    return "".join(lines)


def test_a_router_that_goes_round_in_circles_is_stopped(tmp_path, cache, monkeypatch):
    monkeypatch.setattr(_children, "_HEARTBEAT_SECONDS", 0.05)
    log = router_log([66381, 93, 2, *[3, 2, 2, 9] * 25])
    tool = f"import time; print({log!r}, flush=True); time.sleep(60)"
    with pytest.raises(ToolError, match=r"routing was stopped: 100 passes .* below 2; try another --seed"):
        PYTHON.run(tool, stage=Stage("routing", tmp_path / "routing.log", silent))
    assert "iter=103 " in (cache / "failed" / "routing.log").read_text()


@pytest.mark.parametrize(
    "overused",
    [[], [2] * 100, range(500, 1, -1), [5] * 90 + [4] * 90, [2] * 300 + [0]],
    ids=["placing", "level for 99 passes", "falling", "falling slowly", "just finished"],
)
def test_a_router_that_may_yet_finish_is_left_to_run(tmp_path, overused):
    (tmp_path / "routing.log").write_text(router_log(overused))
    assert Stage("routing", tmp_path / "routing.log", silent).stall() is None


CALLER = """
import signal, sys
from amaranth_pairing._cache import cached_directory
from amaranth_pairing._tools import Tool
from amaranth_pairing._progress import Stage, silent
signal.signal(signal.SIGINT, signal.default_int_handler)
tool = "import sys, time; pipe = open(sys.argv[1], 'w'); print('up', file=pipe, flush=True); time.sleep(60);"
tool += "print('survived', file=pipe, flush=True)"
pipe, runner, depth = sys.argv[1:]
wrapper = [sys.executable, "-c", "import subprocess, sys; subprocess.call(sys.argv[1:])"]
command = (*wrapper * int(depth), sys.executable, "-c", tool, pipe)
runners = {
    "logged": lambda folder: Tool("router", command, "1").run(stage=Stage("routing", folder / "log", silent)),
    "captured": lambda folder: Tool("compiler", command, "1").run(),
}
cached_directory("routing", "key", runners[runner])
"""
# Vivado, the openXC7 script and Verilator leave the work to programs that they start: that is a depth of 2.
ENDINGS = [
    *itertools.product([signal.SIGINT, signal.SIGTERM], ["logged", "captured"], [0, 2]),
    *([(signal.SIGKILL, "logged", 0), (signal.SIGKILL, "captured", 0)] if sys.platform == "linux" else []),
]


@pytest.mark.parametrize("number, runner, depth", ENDINGS, ids=lambda value: getattr(value, "name", value))
def test_the_tool_ends_with_its_caller_and_leaves_no_entry(number, runner, depth, tmp_path, cache):
    os.mkfifo(tmp_path / "pipe")
    command = [sys.executable, "-c", CALLER, str(tmp_path / "pipe"), runner, str(depth)]
    with (
        subprocess.Popen(command, stderr=subprocess.DEVNULL) as caller,
        Path(tmp_path / "pipe").open() as pipe,
    ):
        assert pipe.readline() == "up\n"
        caller.send_signal(number)
        # The pipe closes when the tool ends.
        assert pipe.read() == ""
    assert caller.returncode != 0
    left = [path.name for path in (cache / "routing").iterdir()]
    assert all(name.startswith("partial-") for name in left) if number == signal.SIGKILL else not left

"""What all tests share: the markers of outside tools, `--vectors`, and a fixture for every engine."""

import gc
import tempfile
from pathlib import Path

import pytest

from amaranth_pairing._tools import find_tool
from amaranth_pairing.errors import ToolError

_TOOL_OF_MARKER = {"verilator": "verilator", "icarus": "iverilog"}
_LEFT_OUT = pytest.StashKey[dict[str, ToolError]]()


def pytest_addoption(parser):
    parser.addoption(
        "--vectors",
        metavar="DIR",
        help="add the conformance run over the published vectors in DIR",
    )


def pytest_configure(config):
    # Elaboration makes millions of long-lived objects, which the collector would scan again and again.
    gc.set_threshold(100_000)
    if (folder := config.getoption("vectors")) and not Path(folder).is_dir():
        raise pytest.UsageError(f"--vectors: {folder} is not a folder")
    config.stash[_LEFT_OUT] = {}
    for marker, tool in _TOOL_OF_MARKER.items():
        # Naming a marker with -m keeps its tests in, so that CI fails if the tool is missing.
        if marker not in config.getoption("markexpr"):
            try:
                find_tool(tool)
            except ToolError as error:
                config.stash[_LEFT_OUT][marker] = error


def pytest_collection_modifyitems(config, items):
    for marker in [*config.stash[_LEFT_OUT], *([] if config.getoption("vectors") else ["conformance"])]:
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker(marker)])
        items[:] = [item for item in items if not item.get_closest_marker(marker)]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Only slow tests see what `amaranth-pairing setup` made. A fixture would miss those of wider scope."""
    if item.get_closest_marker("slow"):
        return (yield)
    with tempfile.TemporaryDirectory() as empty, pytest.MonkeyPatch.context() as patch:
        patch.setenv("AMARANTH_PAIRING_TOOLS", empty)
        return (yield)


def pytest_terminal_summary(terminalreporter, config):
    for marker, error in config.stash[_LEFT_OUT].items():
        terminalreporter.write_line(f"tests marked `{marker}` are deselected: {error}", yellow=True)


@pytest.fixture(params=[pytest.param("verilator", marks=pytest.mark.verilator), "cxxrtl", "amaranth"])
def engine(request):
    return request.param

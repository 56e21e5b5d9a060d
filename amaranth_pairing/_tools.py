"""Finding and running outside programs: a sound native build, else one that pip or `setup` installed."""

import importlib.metadata
import importlib.util
import os
import re
import shutil
import signal
import sys
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from . import _yowasp
from ._children import run_child
from ._progress import Stage, duration, tail
from ._tool_tree import PACKAGE_OF_PROGRAM, ToolTree, xilinx_tree
from .errors import ToolError

FLOW_ADVICE = "install the `flow` extra: pip install '.[flow]' in a clone of the project"
XILINX_ADVICE = "run `amaranth-pairing setup xc7`, which downloads the open tools for the 7-series"

# Amaranth 0.5 needs Yosys 0.40, and nextpnr's static placer came with 0.7.
_OLDEST = {"yosys": (0, 40), "nextpnr": (0, 7), "verilator": (5, 0)}
# Older ones serve only for want of better: Yosys 0.62, for one, miswires a Xilinx block RAM's parity inputs.
_OLDEST_SOUND = _OLDEST | {"yosys": (0, 69)}
_VERSION_FLAGS = {"yosys": "-V", "iverilog": "-V", "vvp": "-V"}
_SYSTEM_PROGRAMS = Path("/usr/bin")
_PYTHON_SCRIPTS = ("gowin_pack",)
_announced: set[str] = set()


def progress(message: str) -> None:
    """Tell the user what is going on. Standard output is kept for results."""
    print(message, file=sys.stderr, flush=True)


@dataclass(frozen=True)
class Tool:
    """A program that was found. `command` is the start of its argument list.

    A YoWASP tool has a private /tmp, so give every tool a working folder and relative paths.
    `package` is the folder of the Python package that holds it, or None for a native tool. `share`
    is the data folder of its installation, such as /usr/share, and `tree` the set-up folder if it is there.
    """

    name: str
    command: tuple[str, ...]
    version: str
    package: Path | None = None
    share: Path | None = None
    tree: ToolTree | None = None

    def run(self, *arguments: str, cwd: Path | None = None, stage: Stage | None = None) -> str:
        """Run to the end and return what it printed. A failure is a `ToolError`.

        A `stage` runs in the folder of its log and reports its progress. Only the end of the log is returned.
        """
        if self.package:
            wasm = self.package / f"{self.name}.wasm"
            _yowasp.compile_once(self.command, wasm, stage.tell if stage else progress)
        command = [*self.command, *arguments]
        env = self.tree.environment() if self.tree else None
        status, printed = run_stage(command, stage, env) if stage else run_child(command, cwd, env=env)
        if status in (-signal.SIGINT, 128 + signal.SIGINT):
            raise KeyboardInterrupt
        if status == 0:
            return printed
        reason = _failure_reason(printed, status)
        if stage:
            raise ToolError(f"{stage.name} failed: {reason.rstrip('.')}; the log is {stage.rescue_log()}")
        raise ToolError(f"{self.name} failed: {reason}")


def run_stage(command: list[str], stage: Stage, env: Mapping[str, str] | None) -> tuple[int, str]:
    """The exit status and the end of the log, for a caller that explains a failure itself."""
    stage.log.touch()
    stage.tell("started")
    started = time.monotonic()

    def heartbeat() -> None:
        stage.tell(f"{duration(time.monotonic() - started)}, {stage.milestone()}")
        if reason := stage.stall():
            raise ToolError(f"{stage.name} was stopped: {reason}; the log is {stage.rescue_log()}")

    with stage.console.open("wb") as output:
        status, _ = run_child(command, stage.log.parent, output, heartbeat, env)
    stage.close_log()
    if status == 0:
        stage.tell(f"done in {duration(time.monotonic() - started)}")
    return status, tail(stage.log)


def _failure_reason(output: str, status: int) -> str:
    """The one line of a failed tool's output that best says why."""
    if status < 0:
        return f"it was ended by signal {-status}; it may have run out of memory"
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    # A long log mentions errors in passing; Yosys and nextpnr mark the fatal one in capitals.
    fatal = re.findall(r"ERROR:.*", output)
    errors = [line for line in lines if re.search(r"\berror\b", line, re.IGNORECASE)]
    return (fatal or errors or lines[-1:] or [f"exit status {status}"])[0].strip()[:300]


def find_tool(name: str, advice: str | None = None) -> Tool:
    """The program `name` from the PATH, the set-up folder or its pip package. A faulty version comes last."""
    found: list[Tool] = []
    for tool in _installed(name):
        if _is_at_least(tool, _OLDEST_SOUND):
            return tool
        found.append(tool)
    for tool in found:
        if _is_at_least(tool, _OLDEST):
            return tool
    problem = f"{name} is not on the PATH"
    if shutil.which(name):
        problem = f"{shutil.which(name)} does not run"
    if found:
        problem = (
            f"{name} {found[0].version} is too old (it takes {'.'.join(map(str, _OLDEST[_kind(name)]))})"
        )
    raise ToolError(f"{problem}; {advice}" if advice else problem)


def find_yosys() -> Tool:
    return find_tool("yosys", FLOW_ADVICE)


def program_on_path(name: str) -> Tool | None:
    """A program whose version is of no interest, so that it need not be started to be found."""
    path = shutil.which(name)
    return Tool(name, (os.path.abspath(path),), "unknown") if path else None


def program_in_tree(name: str, tree: ToolTree) -> Tool | None:
    version = tree.version(name)
    command = tree.command(name) if version else None
    return Tool(name, command, version, share=tree.share, tree=tree) if version and command else None


def _installed(name: str) -> Iterator[Tool]:
    """Those on the PATH, in its order, then the set-up folder's, and then YoWASP's."""
    if name in _PYTHON_SCRIPTS:
        if script := _find_python_script(name):
            yield script
        return
    paths = (shutil.which(name, path=folder) for folder in os.get_exec_path())
    for path in dict.fromkeys(filter(None, paths)):
        if native := _ask_version(name, os.path.abspath(path)):
            yield native
    if name in PACKAGE_OF_PROGRAM and (set_up := program_in_tree(name, xilinx_tree())):
        yield set_up
    if packaged := _find_yowasp(name):
        yield packaged


def _ask_version(name: str, path: str) -> Tool | None:
    try:
        status, printed = run_child([path, _VERSION_FLAGS.get(name, "--version")])
    except ToolError:
        return None
    # These all know their version flag, so a failure means a broken installation.
    if status != 0 and _kind(name) in _OLDEST:
        return None
    number = re.search(r"\d+\.\d+[\w.+-]*", printed.partition("\n")[0])
    place = Path(path).resolve()
    version = number[0] if number else _debian_version(place)
    return Tool(name, (path,), version or "unknown", share=place.parent.parent / "share")


def _debian_version(program: Path) -> str | None:
    """X-Ray's programs do not know their version, but the package that installed them does."""
    package = PACKAGE_OF_PROGRAM.get(program.name)
    if package is None or program.parent != _SYSTEM_PROGRAMS or not shutil.which("dpkg-query"):
        return None
    status, version = run_child(["dpkg-query", "--show", "--showformat=${Version}", package])
    return version if status == 0 else None


def _kind(name: str) -> str:
    """There is a nextpnr for each family, and its name ends with the family's."""
    return name.partition("-")[0]


def _is_at_least(tool: Tool, versions: Mapping[str, tuple[int, int]]) -> bool:
    # A build from git may give only a hash. Whoever made it gets the benefit of the doubt.
    number = re.match(r"(\d+)\.(\d+)", tool.version)
    return number is None or (int(number[1]), int(number[2])) >= versions.get(_kind(tool.name), (0, 0))


def _find_yowasp(name: str) -> Tool | None:
    package = _yowasp.packages().get(name)
    spec = importlib.util.find_spec(package) if package else None
    if package is None or spec is None or spec.origin is None:
        return None
    folder = Path(spec.origin).parent
    if name not in _announced:
        _announced.add(name)
        if _yowasp.missing_code(folder / f"{name}.wasm"):
            wait = "two to four minutes" if name == "yosys" else "up to a minute"
            progress(f"The first run of YoWASP's {name} compiles it for this machine, which takes {wait}.")
    command = _python_call(package, f"run_{name.replace('-', '_')}(sys.argv[1:])")
    version = f"{importlib.metadata.version(package)} (YoWASP)"
    return Tool(name, command, version, package=folder, share=folder / "share")


def _find_python_script(name: str) -> Tool | None:
    """It is never started to ask its version, since its imports take seconds."""
    native = program_on_path(name)
    for script in importlib.metadata.entry_points(group="console_scripts", name=name):
        assert script.dist is not None
        own = [Path(str(file.locate())).resolve() for file in script.dist.files or () if file.name == name]
        # Another on the PATH belongs to a suite of tools, and matches that suite's nextpnr.
        if native is None or Path(native.command[0]).resolve() in own:
            return Tool(name, _python_call(script.module, f"{script.attr}()"), script.dist.version)
    return native


def _python_call(module: str, call: str) -> tuple[str, ...]:
    # Through this interpreter, since its scripts folder may not be on the PATH. -P keeps the working
    # folder out of the module search path.
    return (sys.executable, "-P", "-c", f"import sys, {module}; sys.exit({module}.{call})")

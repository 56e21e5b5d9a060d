"""Yosys runs: synthesis, with a count of the cells."""

import json
import shutil
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from amaranth_pairing._cache import cached_directory, digest
from amaranth_pairing._progress import Progress, Stage
from amaranth_pairing._tools import find_yosys
from amaranth_pairing.targets import Resources
from amaranth_pairing.targets.synthesis import Synthesis

_READERS = {".il": "read_rtlil", ".v": "read_verilog"}


@dataclass(frozen=True)
class Netlist:
    """A synthesised design. `folder` is a cache entry with `netlist.json` and `synthesis.log`."""

    key: str
    folder: Path
    used: Resources
    cells: dict[str, int]


def run_yosys(
    stage: str, folder: Path, files: Mapping[str, str], commands: Sequence[str], progress: Progress
) -> Path:
    """Write `files` and a script into `folder`, run it, and give the log's path."""
    name = stage.replace(" ", "-")
    for file, text in {**files, f"{name}.ys": "\n".join(commands) + "\n"}.items():
        (folder / file).write_bytes(text.encode())
    log = folder / f"{name}.log"
    # YoWASP's Yosys loses its standard output once ABC has run, so it must write the log itself.
    find_yosys().run(
        "-q", "-L", log.name, "-s", f"{name}.ys", stage=Stage(stage, log, progress, writes_log=True)
    )
    return log


def synthesise(rtlil: str, top: str, synthesis: Synthesis, progress: Progress) -> Netlist:
    return synthesise_file("design.il", lambda: rtlil, digest(rtlil), top, synthesis, progress)


def synthesise_file(
    name: str, text: Callable[[], str], text_key: str, top: str, synthesis: Synthesis, progress: Progress
) -> Netlist:
    """Every netlist is made and checked here. `text` is called only if the cache lacks its `text_key`."""
    commands = [f"{_READERS[Path(name).suffix]} {name}", *synthesis.commands(top), "write_json netlist.json"]
    key = digest(text_key, *commands, find_yosys().version)

    def fill(folder: Path) -> None:
        run_yosys("synthesis", folder, {name: text()}, commands, progress)

    folder = cached_directory("synthesis", key, fill)
    cells = list(json.loads((folder / "netlist.json").read_bytes())["modules"][top]["cells"].values())
    if synthesis.check:
        for cell in cells:
            synthesis.check(cell)
    kinds = Counter(cell["type"] for cell in cells if cell["type"] != "$scopeinfo")
    used = synthesis.count(cells)
    return Netlist(key, folder, used, dict(sorted(kinds.items())))


def run_in_harness(
    stage: str,
    folder: Path,
    netlist: Netlist,
    files: Mapping[str, str],
    commands: list[str],
    progress: Progress,
) -> Path:
    """Run a script that begins with `harness_files`, which reads the netlist from its own folder."""
    copy = Path(shutil.copy(netlist.folder / "netlist.json", folder))
    log = run_yosys(stage, folder, files, commands, progress)
    copy.unlink()
    return log

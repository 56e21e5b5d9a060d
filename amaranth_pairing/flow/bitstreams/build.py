"""From a board's top level to a bitstream that meets its clock, and from there into the board."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from amaranth_pairing._cache import digest
from amaranth_pairing._files import check_writable, replace_file
from amaranth_pairing._progress import Progress, Stage, silent
from amaranth_pairing._tools import Tool, find_yosys, program_on_path
from amaranth_pairing.errors import ToolError, UsageError
from amaranth_pairing.targets import Resources, get_target
from amaranth_pairing.targets.nextpnr import BITSTREAM, NETLIST

from ..stages.routing import DEFAULT_SEED, check_seed, nextpnr_of, route
from ..stages.synthesis import Netlist, synthesise
from .board import Board, BoardTop
from .handover import check_handover_folder, finish_handover, handover_files, write_handover
from .xdc import elaborate_with_xdc
from .xilinx_netlist import board_synthesis
from .xilinx_tools import NEXTPNR, Routed, choose_toolchain


@dataclass(frozen=True)
class Bitstream:
    """What `build_bitstream` made.

    Attributes
    ----------
    path
        The bitstream. It is None for a Xilinx board if no tool placed and routed the design.
    used
        The synthesised resources, with those of the serial link.
    fmax_mhz
        The clock that the routed design reaches, or None if there is no bitstream.
    tools
        Each tool's version.
    logs
        The path of each stage's log.
    notes
        Reasons to doubt a figure.
    handover
        For a Xilinx board, the folder with the netlist, the constraints and the scripts for openXC7 and
        Vivado.
    """

    path: Path | None
    used: Resources
    fmax_mhz: float | None
    tools: dict[str, str]
    logs: dict[str, Path]
    notes: tuple[str, ...]
    handover: Path | None = None


def synthesise_top(top: BoardTop, progress: Progress) -> tuple[Netlist, str]:
    """The netlist, and the text that assigns its pins."""
    progress("elaboration: started")
    target = top.board.device.target
    if top.board.is_xilinx:
        rtlil, xdc = elaborate_with_xdc(top)
        return synthesise(rtlil, "top", board_synthesis(target), progress), xdc
    files = top.board.platform().prepare(top, "top", emit_src=False).files
    netlist = synthesise(str(files["top.il"]), "top", get_target(target).synthesis, progress)
    return netlist, str(files[nextpnr_of(target).pins_file])


def build_bitstream(
    top: BoardTop,
    path: Path,
    *,
    seed: int = DEFAULT_SEED,
    toolchain: str | None = None,
    progress: Progress = silent,
) -> Bitstream:
    """Build `top` into the file `path`. A build that fails or misses its clock leaves an earlier one whole.

    Synthesis is cached, and so is routing, unless openXC7 or Vivado does it.

    Parameters
    ----------
    path
        For a Xilinx board, the hand-over folder is written too. It has this name without the suffix.
    seed
        The placer's seed.
    toolchain
        What places and routes a Xilinx design: "nextpnr", "openxc7", "vivado" or "none". By default it is
        the first of them that is installed and knows the part.
    progress
        A function that is called with a line of text as the work goes on.

    Raises
    ------
    InputError
        If the design is too big for the board, or files that no build made stand in the way.
    UsageError
        If `path` cannot be written, or the toolchain is not for this board.
    ToolError
        If a path misses the clock, the bitstream would differ from the netlist, or a tool fails or is absent.
    """
    check_seed(seed)
    board = top.board
    if toolchain is not None and not board.is_xilinx:
        raise UsageError(f"only Xilinx boards have a choice of toolchain, and the {board.name} is not one")
    # Too many DSP blocks show without compilation and synthesis, which take minutes on just those cores.
    board.device.check_fit(Resources(luts=0, ffs=0, dsps=getattr(top.core, "dsp_count", 0), brams=0))
    if board.is_xilinx:
        return _build_xilinx(top, path, seed, choose_toolchain(board.device, toolchain), progress)
    return _build_directly(top, path, seed, progress)


def _build_xilinx(
    top: BoardTop, path: Path, seed: int, toolchain: str | None, progress: Progress
) -> Bitstream:
    if not path.suffix:
        raise UsageError(
            f"{str(path)!r} needs a suffix such as .bit, since the netlist's folder has that name"
        )
    folder = path.with_suffix("")
    check_handover_folder(folder)
    check_writable(path)
    check_writable(folder / BITSTREAM)
    netlist, xdc = synthesise_top(top, progress)
    top.board.device.check_fit(netlist.used)
    files = handover_files(top, netlist, xdc, seed, progress)

    if toolchain is None:
        write_handover(folder, files, path)
        return _result(netlist, None, None, folder)
    if toolchain == NEXTPNR:
        routed, bitstream = _route(top, files["top.json"], netlist.used, xdc, seed, progress)
        write_handover(folder, files | {BITSTREAM: bitstream}, path)
    else:
        routed = finish_handover(folder, files, path, toolchain, progress)
    return _result(netlist, path, routed, folder)


def _build_directly(top: BoardTop, path: Path, seed: int, progress: Progress) -> Bitstream:
    check_writable(path)
    nextpnr = nextpnr_of(top.board.device.target)
    # Better to miss a tool now than after synthesis.
    nextpnr.find()
    nextpnr.find_packers()
    netlist, pins = synthesise_top(top, progress)
    top.board.device.check_fit(netlist.used)
    design = (netlist.folder / "netlist.json").read_bytes()
    routed, bitstream = _route(top, design, netlist.used, pins, seed, progress)
    replace_file(path, bitstream)
    return _result(netlist, path, routed, None)


def _route(
    top: BoardTop, design: bytes, used: Resources, pins: str, seed: int, progress: Progress
) -> tuple[Routed, bytes]:
    """From a JSON netlist to a bitstream, with the family's nextpnr."""
    routing = route(
        lambda folder: (folder / NETLIST).write_bytes(design),
        digest(design),
        device=top.board.device,
        used=used,
        pins=pins,
        mhz=top.mhz,
        seed=seed,
        for_bitstream=True,
        progress=progress,
    )
    timing, version = routing.timing(), nextpnr_of(top.board.device.target).find().version
    logs = {"routing": routing.log, "critical path": timing.log}
    return Routed(timing.mhz, {"nextpnr": version}, logs, routing.caveats), routing.bitstream(top.mhz)


def _result(netlist: Netlist, path: Path | None, routed: Routed | None, handover: Path | None) -> Bitstream:
    tools, logs = {"yosys": find_yosys().version}, {"synthesis": netlist.folder / "synthesis.log"}
    if routed is None:
        return Bitstream(path, netlist.used, None, tools, logs, (), handover)
    return Bitstream(
        path, netlist.used, routed.fmax_mhz, tools | routed.tools, logs | routed.logs, routed.notes, handover
    )


def find_programmer(board: Board) -> Tool:
    name = board.programmer[0]
    if programmer := program_on_path(name):
        return programmer
    raise ToolError(f"loading the {board.name} board needs {name}, which is not on the PATH")


def load_bitstream(board: Board, path: Path, *, progress: Progress = silent) -> None:
    """Load a bitstream into an attached board. A missing or failing programmer raises `ToolError`."""
    with tempfile.TemporaryDirectory() as folder:
        stage = Stage("loading", Path(folder, "loading.log"), progress)
        find_programmer(board).run(*board.programmer[1:], str(path.absolute()), stage=stage)

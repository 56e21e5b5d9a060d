"""What is printed after a build for a board: the figures, and what to run next."""

import shlex
import sys

from amaranth_pairing.bus import DEFAULT_BAUD
from amaranth_pairing.cli.summary import Rows, tool_rows
from amaranth_pairing.flow import Bitstream, BoardTop
from amaranth_pairing.flow.bitstreams.xilinx_tools import COMMANDS, NEXTPNR, toolchains_for
from amaranth_pairing.targets.nextpnr import BITSTREAM

from ._boards import Made, toolkit


def summary_rows(top: BoardTop, built: Bitstream, seed: int) -> Rows:
    board = top.board
    clock = f"is to run at {top.mhz:g} MHz; not routed"
    if built.fmax_mhz is not None:
        clock = f"runs at {top.mhz:g} MHz; reaches {built.fmax_mhz:.2f} MHz, routed"
        clock += "" if "Vivado" in built.tools else f" with seed {seed}"
    return [
        ("board", f"{board.name} ({board.device.name})"),
        *((label, f"{text}, synthesised") for label, text in built.used.rows(board.device)),
        ("clock", clock),
        *tool_rows(built),
        *([("netlist", f"{built.handover}, with its constraints and scripts")] if built.handover else []),
        ("bitstream", str(built.path or "no bitstream was made, as no tool placed the design")),
    ]


def board_commands(top: BoardTop, built: Bitstream, made: Made) -> Rows:
    board, rows = top.board, []
    if built.path is None and built.handover:
        for toolchain in toolchains_for(board.device):
            if toolchain == NEXTPNR:
                setup = shlex.join(toolkit("setup", "xc7"))
                rows.append(("to finish it", f"{setup}, and then this build again with --toolchain nextpnr"))
                continue
            *program, script = COMMANDS[toolchain]
            command = shlex.join([*program, str(built.handover / script)])
            rows.append(("or" if rows else "to finish it", command))
        rows.append(("to load it", shlex.join([*board.programmer, str(built.handover / BITSTREAM)])))
    else:
        rows.append(("to load it", f"add --load, or run: {shlex.join([*board.programmer, str(built.path)])}"))

    connection = ["--port", "COM3" if sys.platform == "win32" else f"/dev/ttyUSB{board.usb_interface}"]
    if top.baud != DEFAULT_BAUD:
        connection += ["--baud", str(top.baud)]
    return rows + [
        (label, shlex.join([*words, *connection, *made.operands])) for label, words in made.commands.items()
    ]

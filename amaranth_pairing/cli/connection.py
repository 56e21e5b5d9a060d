"""The options that say where a command computes: in a simulator, or on a board."""

import argparse
from pathlib import Path

from amaranth_pairing.bus import DEFAULT_BAUD
from amaranth_pairing.cores.interface import Core
from amaranth_pairing.errors import UsageError
from amaranth_pairing.host import Driver, connect
from amaranth_pairing.host.port import DEFAULT_TIMEOUT
from amaranth_pairing.sim import ENGINE_NAMES


def add_connection_options(parser: argparse.ArgumentParser) -> None:
    simulation = parser.add_argument_group("in simulation")
    simulation.add_argument(
        "--engine", choices=ENGINE_NAMES, help="the simulator (default: the first of these that is installed)"
    )
    simulation.add_argument(
        "--vcd", metavar="FILE.vcd", type=_waveform_path, help="write a waveform to this file"
    )

    board = parser.add_argument_group("on a board")
    board.add_argument(
        "--port",
        metavar="DEVICE",
        help="the board's serial port, such as /dev/ttyUSB0. The board must have been built with the same "
        "design (default: simulate)",
    )
    board.add_argument(
        "--baud", type=int, help=f"the serial rate that the board was built for (default: {DEFAULT_BAUD})"
    )
    board.add_argument(
        "--timeout",
        metavar="SECONDS",
        type=float,
        help=f"how long to retry a request to the board (default: {DEFAULT_TIMEOUT:g})",
    )


def _waveform_path(text: str) -> Path:
    path = Path(text)
    # `--vcd cases.json` is an easy slip, and must not destroy the cases.
    if path.suffix.lower() != ".vcd" and path.is_file() and path.stat().st_size:
        raise argparse.ArgumentTypeError(f"{text} exists and is not a .vcd file; it would be overwritten")
    return path


def check_connection_options(options: argparse.Namespace) -> None:
    simulated = options.port is None
    for name in ("baud", "timeout") if simulated else ("engine", "vcd"):
        if getattr(options, name) is not None:
            raise UsageError(f"--{name} needs --port" if simulated else f"--{name} does not go with --port")


def connect_from_options(core: Core, options: argparse.Namespace) -> Driver:
    check_connection_options(options)
    where = {name: getattr(options, name) for name in ("port", "baud", "timeout", "engine", "vcd")}
    return connect(core, **where)

# amaranth: UnusedElaboratable=no
# A build that is refused leaves its top level unused, which is no cause for a warning.
"""`python -m examples`: list the examples, or build one."""

import argparse
import contextlib
import importlib
import pkgutil
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from amaranth_pairing import ToolError, UsageError
from amaranth_pairing._progress import duration
from amaranth_pairing._tools import progress
from amaranth_pairing.cli.options import ArgumentParser, run_command

# The rest is imported in the functions, so that Ctrl-C during the slow imports is handled too.
if TYPE_CHECKING:
    from amaranth_pairing.flow import Board

    from ._boards import Example

_PROGRAM = "python -m examples"
_DESCRIPTION = """\
Build an example into a bitstream or a netlist, or run it in simulation. With no example, list them.

A bitstream is named EXAMPLE-BOARD, with a word for each option that changes the design. It replaces an
earlier one only if it meets its clock; a missed clock gives exit status 4.
"""


def main(argv: Sequence[str] | None = None) -> int:
    return run_command(lambda: _dispatch(argv), "examples")


def make_parser() -> ArgumentParser:
    parser = ArgumentParser(prog=_PROGRAM, description=_DESCRIPTION)
    subparsers = parser.add_subparsers(title="examples", dest="name")
    for name, example in _find_examples().items():
        subparser = subparsers.add_parser(name, help=_summary_of(example), description=_summary_of(example))
        example.add_options(subparser)
        subparser.add_argument(
            "-o",
            "--output",
            type=Path,
            default="build",
            metavar="DIR",
            help="the folder to write (default: build)",
        )
        if not isinstance(example, ModuleType):
            _add_board_options(subparser, example)
    return parser


def _dispatch(argv: Sequence[str] | None) -> int:
    from amaranth_pairing.cli.summary import format_rows

    options = make_parser().parse_args(argv)
    if options.name is None:
        _list_examples()
    elif isinstance(example := _find_examples()[options.name], ModuleType):
        print(format_rows(example.build(options)))
    else:
        _build(example, options)
    return 0


def _summary_of(example: "Example | ModuleType") -> str:
    return str(example.__doc__).splitlines()[0] if isinstance(example, ModuleType) else example.summary


def _list_examples() -> None:
    # Only the installed package has `boards` under this name, which hides it from pyright.
    from amaranth_pairing.boards import BOARD_NAMES  # pyright: ignore[reportMissingImports]
    from amaranth_pairing.cli.summary import format_rows

    listing = []
    for name, example in _find_examples().items():
        listing.append((name, _summary_of(example)))
        if not isinstance(example, ModuleType):
            listing.append(("", f"boards: {', '.join(example.clocks)}"))
    print(format_rows(listing))
    print(
        f"\nBoards: {', '.join(BOARD_NAMES)}\n"
        f"Build one with `{_PROGRAM} NAME [--board BOARD]`; add --help for options."
    )


def _find_examples() -> "dict[str, Example | ModuleType]":
    found: dict[str, Example | ModuleType] = {}
    for _, name, _ in pkgutil.iter_modules([str(Path(__file__).parent)]):
        if not name.startswith("_"):
            module = importlib.import_module(f".{name}", __package__)
            found |= {example.name: example for example in getattr(module, "EXAMPLES", ())} or {name: module}
    return dict(sorted(found.items()))


def _add_board_options(parser: argparse.ArgumentParser, example: "Example") -> None:
    from amaranth_pairing.targets import get_target

    add = parser.add_argument
    add(
        "--board",
        help="any board that the design fits (default: the first that has the --device or --target, or "
        f"else {next(iter(example.boards))})",
    )
    listed = ", ".join(f"{mhz} on the {board}" for board, mhz in example.clocks.items())
    others = ", ".join(f"{get_target(name).cautious_mhz} on {name}" for name in example.targets)
    add(
        "--mhz",
        type=float,
        help=f"the clock; the PLL makes the nearest that it can (default: {listed}. It may be lower with an "
        f"option that changes the design. On other boards it is {others})",
    )
    add("--seed", type=int, default=example.seed, help="the placer's seed (default: %(default)s)")
    add(
        "--toolchain",
        choices=("nextpnr", "openxc7", "vivado", "none"),
        help="what places and routes a Xilinx design (default: the first of these that is installed and "
        "knows the part)",
    )
    add(
        "--load",
        action="store_true",
        help="load the bitstream into the attached board, with openFPGALoader, or iceprog for the iCEBreaker",
    )


def _board(example: "Example", options: argparse.Namespace) -> "Board":
    """The one that is named, or else the first that agrees with --device and --target."""
    from amaranth_pairing.boards import BOARD_NAMES, get_board  # pyright: ignore[reportMissingImports]
    from amaranth_pairing.flow.devices import family_of, find_device

    device, target = getattr(options, "device", None), getattr(options, "target", None)
    part = None if device is None else find_device(device)
    names = [*example.boards, *BOARD_NAMES] if options.board is None else [options.board]
    for board in map(get_board, names):
        # A chip that is named without its package is on any board that has it.
        has_part = part is None or board.device.name.startswith(part.name)
        if has_part and (target is None or family_of(target, part).name == board.device.target):
            return board
    if options.board is not None:
        raise UsageError(f"the {options.board} has another part or family than --device or --target names")
    raise UsageError(f"a bitstream needs a board, and none has the {device}; `export` takes any part")


def _build(example: "Example", options: argparse.Namespace) -> None:
    from amaranth_pairing.cli.design import naming_what_fits
    from amaranth_pairing.cli.summary import format_rows
    from amaranth_pairing.cores import NamedCore
    from amaranth_pairing.flow import BoardTop, build_bitstream, load_bitstream

    from ._summary import board_commands, summary_rows

    started, board = time.monotonic(), _board(example, options)
    if (target := board.device.target) not in example.targets:
        raise UsageError(
            f"the {example.name} example is for {' and '.join(example.targets)} boards, "
            f"and the {board.name} is an {target} one"
        )
    if options.load:
        _check_loading(board, options.toolchain)
    made = example.make(options, board)
    usual_mhz = example.usual_mhz(board, made)
    mhz = usual_mhz if options.mhz is None else options.mhz
    top = BoardTop(board, made.core, mhz=mhz)
    if top.mhz != mhz:
        progress(f"The PLL cannot make {mhz:g} MHz; the nearest is {top.mhz:g} MHz.")

    words = [example.name, board.name, *made.words, *([] if mhz == usual_mhz else [f"{top.mhz:g}mhz"])]
    path = options.output / ("-".join(words) + board.bitstream_suffix)
    refusal = contextlib.nullcontext()
    if made.design and isinstance(made.core, NamedCore):
        refusal = naming_what_fits(made.design, made.core)
    with refusal:
        built = build_bitstream(top, path, seed=options.seed, toolchain=options.toolchain, progress=progress)
    rows = [
        *summary_rows(top, built, options.seed),
        ("build time", duration(time.monotonic() - started)),
        *board_commands(top, built, made),
    ]
    print(format_rows(rows), flush=True)
    if options.load and built.path:
        load_bitstream(board, built.path, progress=progress)


def _check_loading(board: "Board", toolchain: str | None) -> None:
    """Better to miss a tool now than after the build."""
    from amaranth_pairing.flow.bitstreams.build import find_programmer
    from amaranth_pairing.flow.bitstreams.xilinx_tools import choose_toolchain, toolchains_for

    if board.is_xilinx and toolchain == "none":
        raise UsageError("--load needs a bitstream, and --toolchain none makes none")
    if board.is_xilinx and choose_toolchain(board.device, toolchain) is None:
        try:
            choose_toolchain(board.device, toolchains_for(board.device)[0])
        except ToolError as lack:
            raise ToolError(f"--load needs a bitstream, but {lack}") from None
    find_programmer(board)


if __name__ == "__main__":
    sys.exit(main())

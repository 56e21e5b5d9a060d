"""Build the examples for their listed boards into builds.json, and rewrite the pages."""

import argparse
import sys
import tempfile
from pathlib import Path

from pages import write_pages
from records import BUILDS, Build, Built, read_records, write_record

from amaranth_pairing._tools import progress

# Only the installed package has `boards` and `examples` under these names, which hides them from pyright.
from amaranth_pairing.boards import get_board  # pyright: ignore[reportMissingImports]
from amaranth_pairing.cli.options import run_command
from amaranth_pairing.errors import ToolkitError, UsageError
from amaranth_pairing.examples.__main__ import (  # pyright: ignore[reportMissingImports]
    _find_examples,
    make_parser,
)
from amaranth_pairing.flow import BoardTop, build_bitstream


def listed_builds(recorded: list[Build]) -> list[Build]:
    """Each example on each of its boards, with what `recorded` has for it at its present clock."""
    known = {(build["example"], build["board"], build["mhz"]): build["built"] for build in recorded}
    return [
        Build(example=name, board=board, mhz=mhz, built=known.get((name, board, mhz)))
        for name, example in _find_examples().items()
        for board, mhz in getattr(example, "clocks", {}).items()
    ]


def measure(build: Build) -> Built:
    """Build what `python -m examples EXAMPLE --board BOARD` does."""
    progress(f"== {build['example']} on {build['board']}")
    options = make_parser().parse_args([build["example"], "--board", build["board"]])
    board = get_board(build["board"])
    made = _find_examples()[build["example"]].make(options, board)
    top = BoardTop(board, made.core, mhz=build["mhz"])
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"top{board.bitstream_suffix}")
        built = build_bitstream(top, path, seed=options.seed, progress=progress)
    used = built.used
    return Built(
        luts=used.luts,
        ffs=used.ffs,
        dsps=used.dsps,
        brams=used.brams,
        fmax_mhz=built.fmax_mhz,
        tools=built.tools,
    )


def _named(builds: list[Build], words: list[str]) -> list[Build]:
    by_name = {(build["example"], build["board"]): build for build in builds}
    if len(words) % 2:
        raise UsageError("give a board after each example")
    names = list(zip(words[::2], words[1::2], strict=True))
    for example, board in names:
        if (example, board) not in by_name:
            raise UsageError(f"{example} on {board} is no listed build; `python -m examples` lists them")
    return [by_name[name] for name in names]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="EXAMPLE BOARD", help="only these builds (default: all)")
    builds, status = listed_builds(read_records().builds), 0
    for build in _named(builds, parser.parse_args().names) or builds:
        try:
            build["built"] = measure(build)
        except ToolkitError as error:
            progress(f"{build['example']} on {build['board']} failed, and its record is unchanged: {error}")
            status = error.exit_status
            continue
        # A build can take an hour, so each is saved at once, beside any that another run has saved since.
        write_record(BUILDS, listed_builds([*read_records().builds, build]))
        write_pages()
    return status


if __name__ == "__main__":
    sys.exit(run_command(main, "measure_builds"))

"""`amaranth-pairing setup`: the tools that pip cannot install."""

import argparse

from amaranth_pairing._tools import progress
from amaranth_pairing.flow.setup import set_up_xilinx

from ..options import Subparsers

_DESCRIPTION = """\
Download nextpnr and Project X-Ray for the Xilinx 7-series from Debian testing, into a folder of your own
where the flow finds them. It needs debootstrap but no root, and leaves the system's packages alone.
AMARANTH_PAIRING_TOOLS moves the folder.
"""


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("setup", help="download the 7-series tools", description=_DESCRIPTION)
    parser.add_argument("target", choices=["xc7"], help="the FPGA family; the others' tools come by pip")
    parser.add_argument("--mirror", metavar="URL", help="a Debian mirror (default: the one that apt uses)")
    parser.add_argument("--force", action="store_true", help="replace tools that are there already")
    parser.set_defaults(handler=_handle)


def _handle(options: argparse.Namespace) -> int:
    folder = set_up_xilinx(mirror=options.mirror, force=options.force, progress=progress)
    print(f"the 7-series tools are in {folder}")
    return 0

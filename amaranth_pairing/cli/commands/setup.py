"""`amaranth-pairing setup`: the tools that pip cannot install."""

import argparse

from amaranth_pairing._tools import progress
from amaranth_pairing.flow.setup import set_up_xilinx

from ..options import Subparsers

_DESCRIPTION = """\
Download the open tools for the Xilinx 7-series, which pip cannot install: Debian testing's
nextpnr-himbaechel-xilinx, prjxray and prjxray-database, with their libraries. It runs on Debian and systems
like it, needs debootstrap but no root, and leaves the system's packages alone. It fetches about 65 MB, needs
1 GB free and keeps 800 MB.

The tools go to ~/.local/share/amaranth-pairing/tools/xc7, or to xc7 in the folder that AMARANTH_PAIRING_TOOLS
names. That path may have spaces, but no ":", ";" or "$". The download goes to TMPDIR, which may have no
spaces. The flow finds the tools by itself, but prefers any on the PATH. To remove them, delete the folder.

debootstrap checks the archive's signature against debian-archive-keyring, and each package's hash. A missing
keyring is an error. Unlike apt, Debian 12's debootstrap does not check whether the signed index has expired.

A failure or an interruption leaves earlier tools as they were, and a folder that this command did not make is
never replaced. Only a crash or kill -9 leaves a folder beside it whose name begins with "partial-", which you
may delete.
"""
_MIRROR_HELP = """\
the Debian mirror (default: apt's). Give one if apt has none, as on Ubuntu, or has one that is no http, https,
ftp or file address. apt's proxy is used in any case. Put a mirror's password in ~/.netrc: apt does not hand
it out, and one in the URL, though kept out of messages and logs, shows in the list of processes
"""


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("setup", help="download the 7-series tools", description=_DESCRIPTION)
    parser.add_argument("target", choices=["xc7"], help="the FPGA family; the others' tools come by pip")
    parser.add_argument("--mirror", metavar="URL", help=_MIRROR_HELP)
    parser.add_argument(
        "--force",
        action="store_true",
        help="download again, for newer versions (default: keep tools that are there and start)",
    )
    parser.set_defaults(handler=_handle)


def _handle(options: argparse.Namespace) -> int:
    folder = set_up_xilinx(mirror=options.mirror, force=options.force, progress=progress)
    print(f"the 7-series tools are in {folder}")
    return 0

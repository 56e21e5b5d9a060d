"""The protected X448 core, which agrees a key with Python's `cryptography` over the serial port."""

import argparse
import secrets
import sys
from dataclasses import replace

from amaranth_pairing import ToolError, UsageError
from amaranth_pairing.cli.connection import add_connection_options, connect_from_options
from amaranth_pairing.cli.design import Design, add_design_options, choose
from amaranth_pairing.cli.options import ArgumentParser, run_command
from amaranth_pairing.examples._boards import Example, Made, core_on  # pyright: ignore[reportMissingImports]
from amaranth_pairing.flow import Board
from amaranth_pairing.host import KeyAgreement

_PROTECTED, _PLAIN = "x448-protected", "x448"
_KEY_BYTES = 56


def add_options(parser: argparse.ArgumentParser) -> None:
    add_design_options(
        parser, default_core=_PROTECTED, default_curve="curve448", default_target="the board's, or ecp5"
    )
    parser.add_argument("--plain", action="store_true", help="take the core without side-channel protection")


def _design(options: argparse.Namespace) -> Design:
    """With --device and no --core, it is the fastest core for the same function."""
    design, function = Design.of(options), _PLAIN if options.plain else _PROTECTED
    if options.plain and design.core is not None:
        raise UsageError("give --plain or --core, not both")
    if design.is_open:
        return replace(design, curve=design.curve or "curve448", entries=design.entries or (function,))
    return replace(design, core=function if design.core is None else design.core)


def make(options: argparse.Namespace, board: Board) -> Made:
    made = core_on(board, _design(options), _PLAIN if options.plain else _PROTECTED)
    if "x448" not in made.commands.get("to use it", ()):
        raise UsageError("the x448 example needs a core with that function")
    _, _, *exact = made.commands["to test it"]
    agree = [sys.executable, "-m", "amaranth_pairing.examples.x448", *exact]
    words = ["plain", *made.words] if options.plain else made.words
    return made._replace(words=words, commands=made.commands | {"to use it": agree})


EXAMPLES = (
    Example(
        name="x448",
        summary=str(__doc__),
        boards={"ulx3s": 50, "arty_a7_100": 50, "kc705": 80},
        tuned={"arty_a7_100": 60},
        add_options=add_options,
        make=make,
    ),
)


def main() -> int:
    parser = ArgumentParser(
        prog="python -m examples.x448", description="Agree a throwaway key between the core and OpenSSL."
    )
    add_options(parser)
    add_connection_options(parser)
    options = parser.parse_args()
    try:
        from cryptography.hazmat.primitives.asymmetric.x448 import X448PrivateKey, X448PublicKey
    except ImportError:
        raise ToolError("the other party is missing; install it with: pip install cryptography") from None

    private_key, peer = secrets.token_bytes(_KEY_BYTES), X448PrivateKey.generate()
    core, _ = choose(_design(options))
    with connect_from_options(core, options) as driver:
        agreement = KeyAgreement(driver)
        public_key = agreement.public_key(private_key).value
        ours = agreement.exchange(private_key, peer.public_key().public_bytes_raw())
    theirs = peer.exchange(X448PublicKey.from_public_bytes(public_key))

    print(f"the core:     {ours.value.hex()}\ncryptography: {theirs.hex()}")
    print(f"cycles: {ours.cycles}", file=sys.stderr)
    if ours.value != theirs:
        raise ToolError("the two secrets differ")
    return 0


if __name__ == "__main__":
    sys.exit(run_command(main, "x448"))

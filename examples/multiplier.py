"""A modular multiplier for your own prime, behind the serial port.

Build it with `python -m examples multiplier`. Then multiply, on the board or, without --port, in
simulation:

    python -m examples.multiplier --port /dev/ttyUSB0 3 5
"""

import argparse
import hashlib
import sys
from dataclasses import dataclass
from functools import cached_property

import sympy
from amaranth.back.rtlil import convert  # pyright: ignore[reportMissingImports]
from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib.wiring import Out

from amaranth_pairing import InputError, ToolkitError
from amaranth_pairing.arithmetic import MontgomeryMultiplier, get_target
from amaranth_pairing.cores import CoreInfo, CoreSignature, EntryInfo
from amaranth_pairing.cores.interface import CoreComponent
from amaranth_pairing.examples._boards import Example, Made  # pyright: ignore[reportMissingImports]
from amaranth_pairing.flow import Board
from amaranth_pairing.flow.naming import fingerprint
from amaranth_pairing.host import connect

DEFAULT_MODULUS = 2**64 - 59
WORD_BITS = 32  # of `CoreSignature`


@dataclass(frozen=True)
class MultiplierCore:
    """One entry point, `multiply`, which gives `product = a * b mod modulus` on plain integers."""

    modulus: int = DEFAULT_MODULUS

    def __post_init__(self) -> None:
        _ = self.multiplier  # It refuses a huge modulus at once; the primality test would take long.
        if not sympy.isprime(self.modulus):
            raise InputError(f"the modulus {self.modulus} is not prime")

    @cached_property
    def multiplier(self) -> MontgomeryMultiplier:
        # A serial port cannot keep a fast multiplier busy, so it is folded to save DSP blocks.
        tile = get_target("ecp5").tile
        return MontgomeryMultiplier(modulus=self.modulus, tile=tile, dsp_budget=156, min_interval=8)

    @property
    def info(self) -> CoreInfo:
        multiply = EntryInfo(
            name="multiply",
            number=0,
            inputs={"a": 0, "b": 1},
            outputs={"product": 2},
            faults=("a is not below the modulus", "b is not below the modulus"),
            cycles=2 * (self.multiplier.latency + 1),
            floor=2 * self.multiplier.interval,
        )
        identity = int.from_bytes(hashlib.sha256(repr(self.multiplier).encode()).digest()[:8])
        words = -(-self.modulus.bit_length() // WORD_BITS)
        return CoreInfo("multiplier", identity, self.modulus, words, slots=3, entries=(multiply,))

    @property
    def cache_key(self) -> str:
        return convert(self.create(), emit_src=False)

    def create(self) -> CoreComponent:
        return _Hardware(self)


class _Hardware(CoreComponent):
    def __init__(self, core: MultiplierCore) -> None:
        self._core = core
        super().__init__({"host": Out(CoreSignature())})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        host, config, words = self.host, self._core.multiplier, self._core.info.operand_words
        a, b, product = slots = [Signal(words * WORD_BITS, name=name) for name in ("a", "b", "product")]

        m.d.sync += [host.read_valid.eq(host.read), host.read_data.eq(0)]
        with m.If(~host.busy), m.Switch(Cat(host.word, host.slot)):
            for number, slot in enumerate(slots):
                for index in range(words):
                    with m.Case(number << len(host.word) | index):
                        m.d.sync += host.read_data.eq(slot.word_select(index, WORD_BITS))
                        with m.If(host.write):
                            m.d.sync += slot.word_select(index, WORD_BITS).eq(host.write_data)

        # The first pass gives a * b / R, and the second multiplies that by R^2 / R.
        m.submodules.multiplier = unit = config.create()
        second = Signal()
        m.d.comb += [
            unit.i.payload["a"].eq(Mux(second, product, a)),
            unit.i.payload["b"].eq(Mux(second, config.radix**2 % config.modulus, b)),
            unit.o.ready.eq(1),
        ]
        with m.If(unit.i.ready):
            m.d.sync += unit.i.valid.eq(0)
        with m.If(host.start & ~host.busy & (host.entry == 0)):
            m.d.sync += [host.busy.eq(1), unit.i.valid.eq(1)]
            m.d.sync += host.faults.eq(Cat(a >= config.modulus, b >= config.modulus))
        with m.If(unit.o.valid):
            m.d.sync += product.eq(Mux(host.faults.any(), 0, unit.o.payload["value"]))
            m.d.sync += [second.eq(~second), unit.i.valid.eq(~second), host.busy.eq(~second)]
        return m


def integer(text: str) -> int:
    return int(text, 16 if text.lower().startswith("0x") else 10)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--modulus",
        type=integer,
        default=DEFAULT_MODULUS,
        help="the modulus, an odd prime (default: 2^64 - 59)",
    )


def make(options: argparse.Namespace, board: Board) -> Made:
    is_usual = options.modulus == DEFAULT_MODULUS
    words = [] if is_usual else [f"modulus_{fingerprint(options.modulus)}"]
    program = [sys.executable, "-m", "amaranth_pairing.examples.multiplier"]
    program += [] if is_usual else ["--modulus", hex(options.modulus)]
    return Made(MultiplierCore(options.modulus), words, {"to use it": program}, operands=("3", "5"))


EXAMPLES = (
    Example(
        name="multiplier",
        summary=str(__doc__).splitlines()[0],
        boards={"ulx3s": 60},
        add_options=add_options,
        make=make,
        targets=("ecp5",),
    ),
)


def main() -> int:
    parser = argparse.ArgumentParser(
        allow_abbrev=False, prog="python -m examples.multiplier", description="Print a * b mod the modulus."
    )
    add_options(parser)
    parser.add_argument("--port", help="the board's serial port (default: simulate)")
    parser.add_argument("a", type=integer, help="the first factor")
    parser.add_argument("b", type=integer, help="the second factor")
    options = parser.parse_args()
    try:
        with connect(MultiplierCore(options.modulus), port=options.port) as driver:
            result = driver.run("multiply", {"a": options.a, "b": options.b})
    except ToolkitError as error:
        print(f"multiplier: {error}", file=sys.stderr)
        return error.exit_status
    print(result.value["product"])
    print(f"cycles: {result.cycles}", file=sys.stderr)
    return 0


if __name__ == "__main__":
    sys.exit(main())

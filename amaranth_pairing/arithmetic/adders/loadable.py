"""The modular adder for a modulus that is loaded at run time."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from amaranth.hdl import Cat, Mux, Value

from amaranth_pairing._checks import require_bit, require_operand

from ..loadable import LoadableModulus
from ..pipeline import Number, Pipeline
from .carry import add_chain, add_wide, chain_spans
from .signed import SignedAdder


@dataclass(frozen=True, kw_only=True)
class LoadableAdder(LoadableModulus, SignedAdder):
    """`value = a ± b mod modulus`, one canonical result per cycle, for any odd modulus of up to `width` bits.

    It has the operands of `ModularAdder`, with no shifts, and takes the modulus from its `settings` port.
    Nothing is known of the modulus's top bits, so it makes the corrected sum too, and chooses.
    With `wrap`, any operands are added or subtracted modulo 2^wrap_width.
    """

    modulus: int
    width: int | None = None
    loadable: bool = field(default=True, init=False)
    a_shift_bits: int = field(default=0, init=False)
    b_shift_bits: int = field(default=0, init=False)

    def __post_init__(self) -> None:
        self._check_modulus()

    @property
    def interval(self) -> int:
        return 1

    @property
    def wrap_width(self) -> int:
        return self.modulus_bits + 1

    @property
    def operand_bound(self) -> int:
        return self.modulus

    @property
    def result_bound(self) -> int:
        return self.modulus

    def model(
        self, a: int, b: int, subtract: bool = False, a_shift: int = 0, b_shift: int = 0, wrap: bool = False
    ) -> int:
        """The result, bit for bit."""
        require_bit("subtract", subtract)
        require_bit("wrap", wrap)
        bound = 1 << self.wrap_width if wrap else self.modulus
        for name, value, limit in (("a", a, bound), ("b", b, bound), ("a shift", a_shift | b_shift, 1)):
            require_operand(name, value, limit)
        return (a - b if subtract else a + b) % bound

    @property
    def _operand_widths(self) -> dict[str, int]:
        width = self.wrap_width
        return {"a": width, "b": width, "subtract": 1, "a_shift": 0, "b_shift": 0, "wrap": 1}

    def _compute(self, pipe: Pipeline, operands: Mapping[str, Number]) -> Number:
        b, subtract = pipe.read(operands["b"], 0), operands["subtract"]
        signed_b = pipe.number(pipe.wire(Mux(pipe.read(subtract, 0), ~b, b), "b_signed"), 0, "b_signed")
        total = add_wide(pipe, operands["a"], signed_b, subtract, "sum")[:-1]

        modulus = Cat(1, pipe.settings["modulus"][1:], 0)
        negated = Cat(1, ~modulus[1:])  # an odd number negates without a carry
        parts, carry = [], pipe.constant(0)
        for span in chain_spans(self.wrap_width):
            cycle = total[span].ready
            correction = Mux(pipe.read(subtract, cycle), modulus[span], negated[span])
            x, z = pipe.read(total[span], cycle), pipe.read(carry, cycle)
            part = add_chain(pipe, x, correction, z, cycle, f"corrected{len(parts)}")
            parts.append(part[:-1])
            carry = part[-1:]
        corrected = Number.join(parts)

        def last(number: Number) -> Value:
            return pipe.read(number, corrected.ready)

        needed = ~last(operands["wrap"]) & Mux(last(subtract), last(total)[-1], ~last(corrected)[-1])
        return pipe.capture(Mux(needed, last(corrected), last(total)), corrected.ready, "result")

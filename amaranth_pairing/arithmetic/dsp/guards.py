"""Identities that keep Yosys from packing a DSP48 wrongly, or not at all.

Its `xilinx_dsp` pass has several faults, each found by simulating a netlist. The functions here return
their argument's value, through gates that only logic optimisation removes, which runs after packing.
"""

from amaranth.hdl import Cat, Const, Module, Signal, Value, signed


def _veiled(value: Value, witness: Value) -> Value:
    bits = value.as_unsigned()
    same = bits | (bits & witness.replicate(len(bits)))
    return same.as_signed() if value.shape().signed else same


def unshared(value: Value, result: Signal) -> Value:
    """A pre-adder's input, made distinct by its block's own `result`.

    Equal pre-adders are merged with their registers. The first block to take the merged adder then
    deletes it, and the other blocks multiply by 0.
    """
    return _veiled(value, result[0])


def restarts(accumulate: Value, result: Signal) -> Value:
    """`not accumulate`. An accumulator's multiplexer is packed as if its select always had this sense."""
    return _veiled(~accumulate, result[0])


def full_width(m: Module, addend: Value, width: int) -> Value:
    """An addend that keeps a signed post-adder `width` bits wide.

    A result register that extends the sign of a narrower adder loses the extra bits when it is packed.
    """
    wide = Signal(signed(width), name="wide_addend")
    m.d.comb += wide.eq(addend)
    never = (wide.any() & wide.xor()) & ~wide.any()
    return Cat(wide[:-1], wide[-1] | never).as_signed()


def uncascaded(addend: Value, witness: Value) -> Value:
    """An addend that is not taken for another block's result. `witness` is any value that is no constant.

    Yosys compares only the lowest bit before it puts the cascade in an addend's place.
    """
    same = Cat(_veiled(addend[0], witness[0]), addend[1:])
    return same.as_signed() if addend.shape().signed else same


def hidden_zero(witness: Value) -> Value:
    """A bit that is 0, made of two bits of a value that is no constant."""
    return (witness[0] & witness[1]) & ~witness[0]


def unshifted(factor: Value, other: Value) -> Value:
    """A factor that keeps its low zero bits, if it is a constant.

    Yosys would move them behind the multiplier as a shift, which leaves the post-adder in the fabric.
    """
    if not isinstance(factor, Const) or factor.value % 2 or len(other) < 2:
        return factor
    return factor | hidden_zero(other)

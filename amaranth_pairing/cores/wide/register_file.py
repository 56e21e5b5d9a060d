"""The wide datapath's registers, in block RAM or in distributed RAM."""

import functools
import operator
import string
from collections.abc import Sequence
from typing import NamedTuple

from amaranth.hdl import Array, Cat, Const, Elaboratable, Module, Mux, Signal, Value
from amaranth.lib import memory

from ..delay import delayed, registered


class Write(NamedTuple):
    """A write in the cycle of its data, with an enable for each lane."""

    lanes: Signal
    address: Signal
    data: Signal


class TermRead(NamedTuple):
    """A further read. `value` follows as an operand does, and is 0 unless it is `used`."""

    address: Signal
    used: Signal
    value: Signal


class Port:
    """Two reads, any further `terms`, and a write.

    Attributes
    ----------
    a_address, b_address, a, b
        The operands follow their addresses by three cycles from block RAM, and by two from distributed RAM.
    b_zero, b_complement
        Beside `b_address`: `b` is to read as 0, or inverted. `b_sign` is the register's own top bit.
    reads_a, reads_b, early_a, early_b
        With distributed RAM: whether an operand is to change at all, and its value a cycle early.
    write_lanes, write_address
        They come a cycle before the `data` of `write`.
    """

    def __init__(self, lanes: Sequence[int], depth: int, terms: int) -> None:
        def signals(shape: int | range, *names: str) -> list[Signal]:
            return [Signal(shape, name=name) for name in names]

        self.a_address, self.b_address, self.write_address = signals(
            range(depth), "a_address", "b_address", "write_address"
        )
        self.a, self.b, self.early_a, self.early_b, data = signals(
            sum(lanes), "a", "b", "early_a", "early_b", "write_data"
        )
        self.b_zero, self.b_complement, self.b_sign = signals(1, "b_zero", "b_complement", "b_sign")
        self.reads_a, self.reads_b = signals(1, "reads_a", "reads_b")
        self.write_lanes, enables = signals(len(lanes), "write_lanes", "writing_lanes")
        self.terms = [
            TermRead(Signal.like(self.a_address), Signal(), Signal(sum(lanes), name=f"term{n}"))
            for n in range(terms)
        ]
        self.write = Write(enables, Signal(range(depth), name="writing_address"), data)


class RegisterFile(Elaboratable):
    """`count` ports on `depth` registers, whose parts of the widths `lanes` can be written alone.

    `init` is what the first registers hold after configuration; reset does not restore it.

    From block RAM, a register that is read in the cycle of its write is undefined. Each write port has
    banks of its own, one for each port, so the RAM grows with the square of `count`. A table says whose bank
    holds a register's latest value. No two ports may write one register in a cycle, and only the first may
    write some lanes alone.

    Only a single port in block RAM can have further `terms`. Each takes another copy of the RAM.

    Distributed RAM has one port, and forwards a whole write to a read that is asked for together with it.
    """

    def __init__(
        self,
        *,
        count: int,
        lanes: Sequence[int],
        depth: int,
        init: Sequence[int],
        distributed: bool,
        terms: int = 0,
    ) -> None:
        self._lanes, self._depth, self._init, self._distributed = lanes, depth, init, distributed
        self.ports = [Port(lanes, depth, terms) for _ in range(count)]

    def _bank(
        self, m: Module, name: str, write: Write, addresses: Sequence[Value], init: Sequence[int]
    ) -> list[Value]:
        """The registers at these addresses: at once from distributed RAM, a cycle later from block RAM."""
        attrs = (
            {"ram_style": "distributed"} if self._distributed else {"no_rw_check": "1", "ram_style": "block"}
        )
        parts: list[list[Value]] = [[] for _ in addresses]
        low = 0
        for lane, width in enumerate(self._lanes):
            contents = [(value >> low) % (1 << width) for value in init]
            ram = memory.Memory(shape=width, depth=self._depth, init=contents, attrs=attrs)
            m.submodules[f"{name}_lane{lane}"] = ram
            port = ram.write_port()
            m.d.comb += [
                port.en.eq(write.lanes[lane]),
                port.addr.eq(write.address),
                port.data.eq(write.data[low : low + width]),
            ]
            for fetched, address, letter in zip(parts, addresses, string.ascii_lowercase, strict=False):
                # Yosys honours no_rw_check only on a read port whose register it merges in itself. With a
                # synchronous port it would build bypass logic for collisions that never happen.
                read = ram.read_port(domain="comb")
                m.d.comb += read.addr.eq(address)
                fetched.append(delayed(m, Cat(read.data), not self._distributed, f"{name}_{letter}{lane}"))
            low += width
        return [Cat(fetched) for fetched in parts]

    def _operands(self, m: Module, name: str, port: Port, a: Value, b: Value) -> tuple[Value, Value, Value]:
        """The registers that feed the units, and the sign of `b`."""
        cycles = 1 if self._distributed else 2
        zero = delayed(m, port.b_zero, cycles, f"{name}_zero")
        complement = delayed(m, port.b_complement, cycles, f"{name}_complement")
        held_a, held_b = (Signal(len(a), name=f"{name}_operand_{letter}", reset_less=True) for letter in "ab")
        # With distributed RAM they change only on request, so no other register is ever on their wires.
        with m.If(registered(m, port.reads_a, "load_a") if self._distributed else 1):
            m.d.sync += held_a.eq(a)
        with m.If(registered(m, port.reads_b, "load_b") if self._distributed else 1):
            m.d.sync += held_b.eq(Mux(complement, ~b, b))
            with m.If(zero):
                m.d.sync += held_b.eq(0)
        return held_a, held_b, registered(m, b[-1] & zero, f"{name}_sign")

    def _forward(self, m: Module, port: Port, stored: Sequence[Value]) -> list[Value]:
        early = [port.early_a, port.early_b]
        for value, address, kept in zip(early, (port.a_address, port.b_address), stored, strict=True):
            is_written = port.write_lanes.all() & (port.write_address == address)
            forwarded = registered(m, is_written, f"{value.name}_forwarded", reset=True)
            m.d.comb += value.eq(Mux(forwarded, port.write.data, kept))
        return list(early)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        # The table has one write port a part too: a register's owner is the XOR of all its entries.
        bits = (len(self.ports) - 1).bit_length()
        tables = [memory.Memory(shape=bits, depth=self._depth, init=[]) for _ in self.ports if bits]

        def owner(address: Value, ignoring: int | None = None) -> Value:
            reads = [table.read_port(domain="comb") for n, table in enumerate(tables) if n != ignoring]
            m.d.comb += [read.addr.eq(address) for read in reads]
            return functools.reduce(operator.xor, (read.data for read in reads), Const(0, bits))

        for n, (table, port) in enumerate(zip(tables, self.ports, strict=False)):
            m.submodules[f"owners{n}"] = table
            entry, write = table.write_port(), port.write
            m.d.comb += [entry.en.eq(write.lanes.any()), entry.addr.eq(write.address)]
            m.d.comb += entry.data.eq(owner(write.address, ignoring=n) ^ n)

        for reader, port in enumerate(self.ports):
            m.d.sync += [port.write.lanes.eq(port.write_lanes), port.write.address.eq(port.write_address)]
            addresses = [
                registered(m, address, f"{address.name}{reader}")
                for address in (port.a_address, port.b_address)
            ]
            further = [registered(m, term.address, f"{term.value.name}_address") for term in port.terms]
            banks = []
            for writer, other in enumerate(self.ports):
                name = f"bank{writer}_{reader}"
                fetched = self._bank(m, name, other.write, addresses + further, () if writer else self._init)
                values = fetched[:2]
                for term, value in zip(port.terms, fetched[2:], strict=True):
                    unused = delayed(m, ~term.used, 2, f"{term.value.name}_unused")
                    m.d.comb += term.value.eq(registered(m, value, f"{term.value.name}_operand", zero=unused))
                banks.append(
                    self._operands(
                        m, name, port, *(self._forward(m, port, values) if self._distributed else values)
                    )
                )
            a_owner, b_owner = (
                delayed(m, owner(address), 2, f"{address.name}_owner") for address in addresses
            )
            a, b, sign = (Array(choices) for choices in zip(*banks, strict=True))
            m.d.comb += [port.a.eq(a[a_owner]), port.b.eq(b[b_owner]), port.b_sign.eq(sign[b_owner])]
        return m

"""The fused datapath's microcode, in two levels.

A bundle has fields for every unit, but most are unused, and each unit's part recurs in many bundles. So
each part has a table of its distinct values, and the program is only a list of their numbers.
"""

from collections.abc import Iterable, Sequence

from amaranth.hdl import Cat, Module, Value
from amaranth.lib import memory

from amaranth_pairing.compiler.machines.fused.isa import FACTOR_TERMS, SUM_TERMS, BundleEncoding

from ..delay import registered


def _parts(encoding: BundleEncoding) -> list[list[slice]]:
    """The fields of each part. This grouping of them takes the fewest blocks for the pairing programs."""

    def of_terms(terms: Iterable[int]) -> list[str]:
        names = (f"{field}{term}" for term in terms for field in ("operand", "used", "minus", "shift"))
        return [name for name in names if name in encoding.fields]

    parts = [
        *([*of_terms(terms), f"mode{number}"] for number, terms in enumerate(SUM_TERMS)),
        of_terms(term for terms in FACTOR_TERMS for term in terms),
        ["write1", "d1", "write2", "d2"],
        ["write0", "d0", "write3", "d3", "control", "wait", "action", "arrival", "load", "store"],
    ]
    return [[encoding.fields[name] for name in names] for names in parts]


def _extracted(word: int, fields: Sequence[slice]) -> int:
    value = 0
    for field in reversed(fields):
        value = value << field.stop - field.start | word % (1 << field.stop) >> field.start
    return value


def _looked_up(m: Module, words: Sequence[int], width: int, address: Value, name: str) -> Value:
    m.submodules[name] = rom = memory.Memory(shape=width, depth=len(words), init=words)
    port = rom.read_port()
    m.d.comb += port.addr.eq(address)
    return registered(m, port.data, f"{name}_word")


def fetched(m: Module, encoding: BundleEncoding, words: Sequence[int], address: Value) -> Value:
    """The word at this address, four cycles later."""
    parts = _parts(encoding)
    tables: list[list[int]] = []
    columns: list[slice] = []  # where a word of the first level has each part's number
    numbered, width = [0] * len(words), 0
    for fields in parts:
        values = [_extracted(word, fields) for word in words]
        numbers = {value: number for number, value in enumerate(dict.fromkeys(values))}
        numbered = [word | numbers[value] << width for word, value in zip(numbered, values, strict=True)]
        tables.append(list(numbers))
        columns.append(slice(width, width := width + max((len(numbers) - 1).bit_length(), 1)))

    first_level = _looked_up(m, numbered, width, address, "microcode")
    bits: dict[int, Value] = {}
    for part, (fields, table, column) in enumerate(zip(parts, tables, columns, strict=True)):
        positions = [position for field in fields for position in range(field.start, field.stop)]
        value = _looked_up(m, table, len(positions), first_level[column], f"part{part}")
        bits |= {position: value[bit] for bit, position in enumerate(positions)}
    return Cat(bits[position] for position in range(encoding.width))

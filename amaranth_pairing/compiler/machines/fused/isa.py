"""The fused machine's instruction, a bundle with a field for every unit, and its bit layout."""

import enum
from collections.abc import Callable
from dataclasses import dataclass

from amaranth_pairing.errors import InputError

from ...isa import WAIT_BITS, Base, Control, Operand, Term, Use

# A term is a small factor times an operand. Terms 0 to 11 read their operands through the port of that
# number; the last takes the value that arrives from the multiplier, the host or the inverters.
PORTS = 12
ARRIVAL_TERM = PORTS
# The terms of each sum. The first sum is the one behind the multiplier.
SUM_TERMS = ((0, 1, ARRIVAL_TERM), (2, 3, 4), (5, 6, 7))
FACTOR_TERMS = ((8, 9), (10, 11))
SOURCE_PORT = FACTOR_TERMS[0][0]  # also feeds the host's slots and the inverters
# Each sum has a write port, and so has the arriving value.
ARRIVAL_WRITER = len(SUM_TERMS)
WRITERS = ARRIVAL_WRITER + 1
MAX_SHIFT = 3
SLOT_BITS = 8


class Mode(enum.IntEnum):
    """What a sum does with its terms."""

    FOLD = 0  # add them, and fold the top bits
    ACCUMULATE = 1  # the same, starting from this sum's unfolded total of the last slot
    EXACT = 2  # add them in two's complement
    GATED = 3  # the same, but the second counts only if the first one's operand is negative


class Action(enum.IntEnum):
    """Where the operands of the last four terms go."""

    NONE = 0
    MULTIPLY = 1
    STORE = 2
    INVERT = 3


class Arrival(enum.IntEnum):
    """Where the arriving value comes from."""

    PRODUCT = 0
    LOAD = 1
    INVERSE = 2


@dataclass(frozen=True)
class Bundle:
    """`wait` idle slots follow it. `load` and `store` are the host's slots; `target` and `count` a call's."""

    terms: tuple[Term, ...] = (Term(),) * (ARRIVAL_TERM + 1)
    modes: tuple[Mode, ...] = (Mode.FOLD,) * len(SUM_TERMS)
    writes: tuple[Operand | None, ...] = (None,) * WRITERS
    action: Action = Action.NONE
    arrival: Arrival = Arrival.PRODUCT
    load: int = 0
    store: int = 0
    control: Control = Control.NEXT
    wait: int = 0
    target: int = 0
    count: int = 0

    @property
    def blocks(self) -> tuple[Operand, ...]:
        return tuple(term.operand for term in self.terms[:3]) if self.control is Control.CALL else ()

    @property
    def use(self) -> Use:
        if self.action is Action.MULTIPLY:
            return Use.PRODUCT
        adds = self.action is not Action.NONE or any(map(self.is_summing, range(len(SUM_TERMS))))
        return Use.ADDITIONS if adds else Use.IDLE

    @property
    def mnemonic(self) -> str:
        return {Control.CALL: "call", Control.RETURN: "ret"}.get(self.control, "bundle")

    def is_summing(self, number: int) -> bool:
        return any(self.terms[term].factor for term in SUM_TERMS[number])

    def _total(self, numbers: tuple[int, ...], mode: Mode = Mode.FOLD) -> str:
        parts = ["+ acc"] if mode is Mode.ACCUMULATE else []
        for position, number in enumerate(numbers):
            factor, operand = self.terms[number]
            name = "in" if number == ARRIVAL_TERM else str(operand)
            if mode is Mode.GATED and position == 1:
                name = f"({name} if {self.terms[numbers[0]].operand} < 0)"
            if factor:
                parts.append(f"{'+-'[factor < 0]} {f'{abs(factor)}*' if abs(factor) > 1 else ''}{name}")
        return " ".join(parts).removeprefix("+ ") or "0"

    def text(self, label: Callable[[int], str] = str) -> str:
        if self.control is Control.CALL:
            out, x, y = self.blocks
            return f"call {label(self.target)}, {self.count} times, out={out}, x={x}, y={y}"
        if self.control is Control.RETURN:
            return "ret"
        source = self.terms[SOURCE_PORT].operand
        a, b = (self._total(terms) for terms in FACTOR_TERMS)
        parts = ["", f"mul ({a}) * ({b})", f"slot{self.store} = {source}", f"invert {source}"]
        parts = [parts[self.action]]
        if (write := self.writes[ARRIVAL_WRITER]) or self.terms[ARRIVAL_TERM].factor:
            arrival = ("product", f"slot{self.load}", "inverse")[self.arrival]
            parts.append(f"{f'{write} = ' if write else ''}in = {arrival}")
        for number, (terms, mode, write) in enumerate(zip(SUM_TERMS, self.modes, self.writes, strict=False)):
            if write or self.is_summing(number):
                sign = ":=" if mode in (Mode.EXACT, Mode.GATED) else "="
                parts.append(f"{write or 'acc'} {sign} {self._total(terms, mode)}")
        return " | ".join(filter(None, parts)) or "nop"


class BundleEncoding:
    """The bit layout. An operand is its offset, with its base above.

    A call's `count` and `target` lie over the fields that follow the first three operands.
    """

    def __init__(self, registers: int) -> None:
        self.offset_bits = (registers - 1).bit_length()
        operand_bits = self.offset_bits + max(Base).bit_length()
        terms = range(ARRIVAL_TERM + 1)
        widths = {  # from the least significant bit up
            "control": 2,
            "wait": WAIT_BITS,
            **{f"operand{n}": operand_bits for n in range(ARRIVAL_TERM)},
            **{f"{name}{n}": bits for n in terms for name, bits in (("used", 1), ("minus", 1), ("shift", 2))},
            **{f"mode{n}": 2 for n in range(len(SUM_TERMS))},
            **{
                f"{name}{n}": bits
                for n in range(WRITERS)
                for name, bits in (("write", 1), ("d", operand_bits))
            },
            **{"action": 2, "arrival": 2, "load": SLOT_BITS, "store": SLOT_BITS},
        }
        self.fields: dict[str, slice] = {}
        self.width = 0
        for name, bits in widths.items():
            self.fields[name] = slice(self.width, self.width + bits)
            self.width += bits
        self.fields["count"] = self.fields["operand3"]
        self.fields["target"] = slice(self.fields["operand4"].start, self.fields["operand5"].stop)
        self.operands = [*(f"operand{n}" for n in range(ARRIVAL_TERM)), *(f"d{n}" for n in range(WRITERS))]
        self.max_count = (1 << operand_bits) - 1

    def _operand_bits(self, operand: Operand) -> int:
        return operand.base << self.offset_bits | operand.offset

    def encode(self, bundle: Bundle) -> int:
        names = ("control", "wait", "action", "arrival", "load", "store", "count", "target")
        values: dict[str, int] = {name: getattr(bundle, name) for name in names}
        for n, (factor, operand) in enumerate(bundle.terms):
            shift = max(factor.bit_length() - 1, 0)
            values |= {f"used{n}": factor != 0, f"minus{n}": factor < 0, f"shift{n}": shift}
            if n != ARRIVAL_TERM:
                values[f"operand{n}"] = self._operand_bits(operand)
        values |= {f"mode{n}": mode for n, mode in enumerate(bundle.modes)}
        for n, write in enumerate(bundle.writes):
            values |= {f"write{n}": write is not None, f"d{n}": self._operand_bits(write or Operand())}
        word = 0
        for name, value in values.items():
            field = self.fields[name]
            if value >> (field.stop - field.start):
                raise InputError(f"{name} {value} does not fit the bits that an instruction has for it")
            word |= value << field.start
        return word

    def decode(self, word: int) -> Bundle:
        values = {name: word % (1 << field.stop) >> field.start for name, field in self.fields.items()}

        def operand(name: str) -> Operand:
            base, offset = divmod(values.get(name, 0), 1 << self.offset_bits)
            return Operand(Base(base), offset)

        def factor(n: int) -> int:
            return values[f"used{n}"] * (-1 if values[f"minus{n}"] else 1) << values[f"shift{n}"]

        return Bundle(
            tuple(Term(factor(n), operand(f"operand{n}")) for n in range(ARRIVAL_TERM + 1)),
            tuple(Mode(values[f"mode{n}"]) for n in range(len(SUM_TERMS))),
            tuple(operand(f"d{n}") if values[f"write{n}"] else None for n in range(WRITERS)),
            Action(values["action"]),
            Arrival(values["arrival"]),
            values["load"],
            values["store"],
            Control(values["control"]),
            values["wait"],
            values["target"],
            values["count"],
        )

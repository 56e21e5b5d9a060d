"""The instruction table. The encoder, the decoder in hardware, the model, the listing and the
reference page all come from it."""

import dataclasses
import enum
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeVar

from amaranth_pairing.errors import InputError

WAIT_BITS = 6
MAX_WAIT = (1 << WAIT_BITS) - 1


class Role(enum.StrEnum):
    """The kind of unit that an instruction is for. Images store these words."""

    SEQUENCER = "sequencer"
    MULTIPLIER = "multiplier"
    ADDER = "adder"
    LOGIC = "logic"
    SCALER = "scaler"
    INVERTER = "inverter"
    RANDOMNESS = "randomness"


class Base(enum.IntEnum):
    """What an operand's offset is added to: nothing, or one of the blocks that the caller passed."""

    ABSOLUTE = 0
    OUT = 1
    X = 2
    Y = 3


class Operand(NamedTuple):
    base: Base = Base.ABSOLUTE
    offset: int = 0

    def __str__(self) -> str:
        return f"r{self.offset}" if self.base is Base.ABSOLUTE else f"{self.base.name.lower()}[{self.offset}]"


class Term(NamedTuple):
    """`factor` is 0, or plus or minus a power of two."""

    factor: int = 0
    operand: Operand = Operand()

    def __str__(self) -> str:
        size = abs(self.factor)
        return f"{'+-'[self.factor < 0]} {f'{size}*' if size > 1 else ''}{self.operand}"


class Control(enum.IntEnum):
    NEXT = 0
    CALL = 1
    RETURN = 2


class Use(enum.Enum):
    """What an issue slot goes to."""

    PRODUCT = enum.auto()
    ADDITIONS = enum.auto()
    IDLE = enum.auto()


class Step(Protocol):
    """An instruction of any datapath, as the sequencer sees it. `wait` idle steps follow it.

    `blocks` are those that it names for the next call, if any. `target` and `count` belong to a call.
    """

    @property
    def control(self) -> Control: ...
    @property
    def wait(self) -> int: ...
    @property
    def target(self) -> int: ...
    @property
    def count(self) -> int: ...
    @property
    def blocks(self) -> tuple[Operand, ...]: ...
    @property
    def use(self) -> Use: ...
    @property
    def mnemonic(self) -> str: ...
    def text(self, label: Callable[[int], str] = str) -> str: ...


StepT = TypeVar("StepT", bound=Step)


class Decoder(Protocol):
    """A datapath's instructions take `width` bits, and one call makes at most `max_count` passes."""

    width: int
    max_count: int

    def decode(self, word: int) -> Step: ...


class Take(enum.IntEnum):
    """The part of `b` that the polynomial adder takes. 2^t is the power of two that the seed is near."""

    WHOLE = 0
    RAISED = 1  # b * 2^t
    COEFFICIENT = 2  # of a polynomial, as a signed integer
    DIGIT = 3  # of an integer, to the base 2^t


@dataclass(frozen=True)
class Row:
    """A row of the table. `subtract`, `wrap`, `conditional` and `take` are the adder's control lines."""

    code: int
    syntax: str
    summary: str
    role: Role = Role.SEQUENCER
    subtract: bool = False
    wrap: bool = False
    conditional: bool = False
    take: Take = Take.WHOLE


class Opcode(enum.Enum):
    """The instructions, for `UnitConfig.operations`.

    Each member is a mnemonic from the table in docs/compiler.md in capitals, such as `Opcode.INVERT`.
    """

    NOP = Row(0, "", "Nothing; it carries a wait that is too long for one instruction.")
    MUL = Row(1, "{d}, {a}, {b}", "d = a * b / R mod p.", Role.MULTIPLIER)
    ADD = Row(2, "{d}, {i}{a}, {j}{b}", "d = i * a + j * b mod p; i and j are powers of two.", Role.ADDER)
    SUB = Row(3, "{d}, {i}{a}, {j}{b}", "d = i * a - j * b mod p.", Role.ADDER, subtract=True)
    DIFF = Row(
        4,
        "{d}, {i}{a}, {b}",
        "d = i * a - b, as signed integers. It compares and copies.",
        Role.ADDER,
        True,
        True,
    )
    KEEP = Row(5, "{d}, {a}, {b}", "d = a if b is negative, else 0.", Role.ADDER, wrap=True, conditional=True)
    ARGS = Row(6, "out={d}, x={a}, y={b}", "Name the blocks of the next call.")
    CALL = Row(7, "{target}, {count} times", "Run a routine one or more times.")
    RET = Row(8, "", "End a pass through a routine, or end the operation.")
    DOUBLE = Row(9, "{d}, {a}", "d = 2 * a mod p.", Role.ADDER)
    HALVE = Row(10, "{d}, {a}", "d = a / 2 mod p.", Role.ADDER)
    REDUCE = Row(11, "{d}, {a}", "d = a mod p, below p.", Role.ADDER)
    BELOW = Row(12, "{d}, {a}, {b}", "d = 1 if a < b as unsigned integers, else 0.", Role.ADDER)
    PICK = Row(13, "{d}, {a}, {b}", "d = b if a is odd, else 0.", Role.ADDER)
    COPY = Row(14, "{d}, {a}", "d = a.", Role.ADDER)
    MODULUS = Row(15, "{d}, {a}", "d = a, and a is p from here on.", Role.ADDER)
    AND = Row(16, "{d}, {a}, {b}", "d = a & b. It also copies.", Role.LOGIC)
    TEST = Row(17, "{d}, {a}, {b}", "d and the condition bit = 1 if a & b is 0, else 0.", Role.LOGIC)
    SELECT = Row(18, "{d}, {a}, {b}", "d = a if the condition bit is set, else b.", Role.LOGIC)
    INVERT = Row(19, "{d}, {a}", "d = 1 / a mod p, or 0 for 0.", Role.INVERTER)
    RANDOM = Row(20, "{d}", "d = a fresh value between 0 and p. It waits for one.", Role.RANDOMNESS)
    SCALE = Row(21, "{d}, {a}", "d = c * a mod p, for the one c that is built in.", Role.SCALER)
    RAISE = Row(22, "{d}, {a}, {b}", "d = a + b * 2^t, as integers.", Role.ADDER, wrap=True, take=Take.RAISED)
    TERM = Row(
        23,
        "{d}, {a}, {b}, {n}",
        "d = a + coefficient n of the polynomial b, as integers.",
        Role.ADDER,
        wrap=True,
        take=Take.COEFFICIENT,
    )
    DIGIT = Row(
        24,
        "{d}, {a}, {b}, {n}",
        "d = a + digit n of the integer b, to the base 2^t.",
        Role.ADDER,
        wrap=True,
        take=Take.DIGIT,
    )


_BY_CODE = {opcode.value.code: opcode for opcode in Opcode}
_CONTROLS = {Opcode.CALL.value.code: Control.CALL, Opcode.RET.value.code: Control.RETURN}
# A machine whose units offer codes beyond these bits widens the field.
OPCODE_BITS = 4


@dataclass(frozen=True)
class Instruction:
    """`wait` idle cycles follow it. `target` and `count` belong to CALL, which has no operands.

    `beside` are the additions that go to the second and further adders in the same cycle. An adder of
    more than two terms adds `terms` to a sum; for a product it adds them by turns to `a` and to `b`.
    """

    opcode: Opcode
    d: Operand = Operand()  # noqa: RUF009
    a: Operand = Operand()  # noqa: RUF009
    b: Operand = Operand()  # noqa: RUF009
    a_shift: int = 0
    b_shift: int = 0
    wait: int = 0
    target: int = 0
    count: int = 0
    beside: tuple["Instruction", ...] = ()
    terms: tuple[Term, ...] = ()

    @property
    def factors(self) -> tuple[int, ...]:
        """Those of `a`, `b` and the further terms."""
        sign = -1 if self.opcode.value.subtract else 1
        return (1 << self.a_shift, sign << self.b_shift, *(term.factor for term in self.terms))

    @property
    def control(self) -> Control:
        return _CONTROLS.get(self.opcode.value.code, Control.NEXT)

    @property
    def blocks(self) -> tuple[Operand, ...]:
        return (self.d, self.a, self.b) if self.opcode is Opcode.ARGS else ()

    @property
    def use(self) -> Use:
        if self.opcode is Opcode.MUL:
            return Use.PRODUCT
        return Use.IDLE if self.opcode.value.role is Role.SEQUENCER and not self.beside else Use.ADDITIONS

    @property
    def mnemonic(self) -> str:
        return self.opcode.name.lower()

    @property
    def parts(self) -> tuple["Instruction", ...]:
        """An instruction for each write port."""
        return (dataclasses.replace(self, beside=()), *self.beside) if self.beside else (self,)

    def text(self, label: Callable[[int], str] = str) -> str:
        i, j = (f"{1 << shift}*" if shift else "" for shift in (self.a_shift, self.b_shift))
        target = label(self.target) if self.opcode is Opcode.CALL else ""
        sides = (self.terms[::2], self.terms[1::2]) if self.opcode is Opcode.MUL else (self.terms, ())
        a, b = (
            " ".join([str(first), *(str(term) for term in terms if term.factor)])
            for first, terms in zip((self.a, self.b), sides, strict=True)
        )
        if self.opcode is Opcode.MUL:
            a, b = i + a, j + b
        operands = self.opcode.value.syntax.format(
            d=self.d,
            a=a,
            b=b,
            i=i,
            j=j,
            target=target,
            count=self.count,
            n=self.a_shift | self.b_shift << 2,
        )
        own = f"{self.mnemonic:<4} {operands}".rstrip()
        return " | ".join([own, *(part.text() for part in self.beside)])


class Encoding:
    """The bit layout of a machine's instructions.

    An operand is its offset, with its base above. CALL keeps its count in `d`, and its target in `a` and `b`.
    The fields come again, without `wait`, for each adder after the first. Each of the further `terms` has an
    operand, a shift, a sign, and a bit that says whether it is used.
    """

    def __init__(
        self,
        registers: int,
        *,
        opcode_bits: int = OPCODE_BITS,
        wait_bits: int = 0,
        shift_bits: tuple[int, int] = (0, 0),
        sides: int = 0,
        terms: int = 0,
    ) -> None:
        self.offset_bits = (registers - 1).bit_length()
        self.operand_bits = self.offset_bits + max(Base).bit_length()
        self.fields = {  # from the least significant bit up
            "opcode": opcode_bits,
            "wait": wait_bits,
            "a_shift": shift_bits[0],
            "b_shift": shift_bits[1],
            **dict.fromkeys("dab", self.operand_bits),
        }
        term_fields = {"used": 1, "minus": 1, "shift": shift_bits[1], "term": self.operand_bits}
        self.fields |= {f"{name}{n}": bits for n in range(terms) for name, bits in term_fields.items()}
        self.sides, self.terms = sides, terms
        self.side_fields = self.fields | {"wait": 0}
        self.width = sum(self.fields.values()) + self.sides * sum(self.side_fields.values())
        self.max_count = (1 << self.operand_bits) - 1

    def describe(self) -> dict[str, int]:
        return {f"{name}_bits": self.fields[name] for name in ("opcode", "wait", "a_shift", "b_shift")}

    def encode(self, instruction: Instruction) -> int:
        word = 0
        for part in reversed(instruction.beside):
            word = self._push(word, part, self.side_fields)
        return self._push(word, instruction, self.fields)

    def decode(self, word: int) -> Instruction:
        word, instruction = self._pop(word, self.fields)
        beside = []
        while word:
            word, part = self._pop(word, self.side_fields)
            beside.append(part)
        return dataclasses.replace(instruction, beside=tuple(beside)) if beside else instruction

    def _operand_field(self, operand: Operand) -> int:
        return operand.base << self.offset_bits | _fitting("register", operand.offset, self.offset_bits)

    def _operand(self, field: int) -> Operand:
        base, offset = divmod(field, 1 << self.offset_bits)
        return Operand(Base(base), offset)

    def _push(self, word: int, instruction: Instruction, fields: dict[str, int]) -> int:
        values = {name: getattr(instruction, name) for name in ("wait", "a_shift", "b_shift")}
        values["opcode"] = instruction.opcode.value.code
        values |= {name: self._operand_field(getattr(instruction, name)) for name in "dab"}
        for n in range(self.terms):
            factor, operand = instruction.terms[n] if n < len(instruction.terms) else Term()
            values |= {f"used{n}": factor != 0, f"minus{n}": factor < 0}
            values |= {f"shift{n}": max(factor.bit_length() - 1, 0), f"term{n}": self._operand_field(operand)}
        if instruction.opcode is Opcode.CALL:
            values["d"] = instruction.count
            target = _fitting("call target", instruction.target, 2 * self.operand_bits)
            values["b"], values["a"] = divmod(target, 1 << self.operand_bits)
        for name, bits in reversed(fields.items()):
            word = word << bits | _fitting(name, values[name], bits)
        return word

    def _pop(self, word: int, fields: dict[str, int]) -> tuple[int, Instruction]:
        values = {}
        for name, bits in fields.items():
            word, values[name] = divmod(word, 1 << bits)
        opcode = _BY_CODE[values["opcode"]]
        if opcode is Opcode.CALL:
            return word, Instruction(
                opcode, count=values["d"], target=values["b"] << self.operand_bits | values["a"]
            )
        d, a, b = (self._operand(values[name]) for name in "dab")
        terms = tuple(
            Term(
                values[f"used{n}"] * (-1) ** values[f"minus{n}"] << values[f"shift{n}"],
                self._operand(values[f"term{n}"]),
            )
            for n in range(self.terms)
        )
        shifts = values["a_shift"], values["b_shift"]
        return word, Instruction(opcode, d, a, b, *shifts, values["wait"], terms=terms)


def _fitting(name: str, value: int, bits: int) -> int:
    if not 0 <= value < 1 << bits:
        raise InputError(f"{name} {value} does not fit the {bits} bits that an instruction has for it")
    return value


def reference_table() -> str:
    """The instruction set as a Markdown table."""
    names = {name: name for name in ("d", "a", "b", "target", "count", "n")} | {"i": "i*", "j": "j*"}
    rows = ["| code | instruction | unit | effect |", "|---|---|---|---|"]
    for opcode in Opcode:
        row = opcode.value
        syntax = f"{opcode.name.lower()} {row.syntax.format(**names)}".rstrip()
        unit = "" if row.role is Role.SEQUENCER else row.role
        rows.append(f"| {row.code} | `{syntax}` | {unit} | {row.summary} |")
    return "\n".join(rows)

"""Running a host's own instructions through a core's queue."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from amaranth_pairing.bus.registers import register_map as regs
from amaranth_pairing.compiler.isa import Opcode
from amaranth_pairing.compiler.machines.serial.machine import ADDER_OPERATIONS, takes_b
from amaranth_pairing.cores.interface import QUEUED_INSTRUCTION, WORD_BITS
from amaranth_pairing.errors import InputError, UsageError
from amaranth_pairing.formulas.language.layout import integer

from .hardware import END, Hardware
from .jobs import fitting, from_words

# (operation, a, b, destination). An operation with one operand has None for b.
Queued = tuple[str, int, int | None, int]
# For each register that holds a known value, a number that the value is below.
_Bounds = dict[int, int]

_OPCODES = {op.name.lower(): op for op in (Opcode.MUL, *ADDER_OPERATIONS) if op is not Opcode.MODULUS}
_TAKE_ANY_NUMBER = (Opcode.COPY, Opcode.BELOW, Opcode.PICK)
_MODULUS_REGISTER = 0


class _Instruction(NamedTuple):
    """With one operand, `b` is `a`."""

    opcode: Opcode
    a: int
    b: int
    d: int

    @property
    def word(self) -> int:
        opcode, a, b, d = self
        return QUEUED_INSTRUCTION.const({"operation": opcode.value.code, "a": a, "b": b, "d": d}).as_bits()


_LOAD_MODULUS = _Instruction(Opcode.MODULUS, _MODULUS_REGISTER, _MODULUS_REGISTER, _MODULUS_REGISTER)


def _bound_of(register: int, bounds: _Bounds, where: str) -> int:
    if register not in bounds:
        raise InputError(
            f"{where}: register {register} holds no known value; write it first, and again after an entry "
            "point, a reset, an abort or a call that failed"
        )
    return bounds[register]


def _follow(instructions: Sequence[_Instruction], bounds: _Bounds, modulus: int) -> None:
    """Update `bounds` through the instructions. The core checks no operand, so this refuses the unfit."""
    for index, (opcode, a, b, d) in enumerate(instructions):
        where = f"instruction {index}"
        for register in sorted({a, b}):
            if _bound_of(register, bounds, where) > 2 * modulus and opcode not in _TAKE_ANY_NUMBER:
                name = opcode.name.lower()
                raise InputError(f"{where}: {name} needs register {register} to be below twice the modulus")
        special = {Opcode.COPY: bounds[a], Opcode.PICK: bounds[b], Opcode.BELOW: 2, Opcode.REDUCE: modulus}
        bounds[d] = special.get(opcode, 2 * modulus)


class InstructionQueue:
    """Checks everything first, so that nothing runs if any of it is wrong."""

    def __init__(self, hardware: Hardware) -> None:
        self._hardware = hardware
        self._bounds: _Bounds = {}
        self._turn: int | None = None  # the hardware's operation after which the bounds held

    def _modulus(self, given: int | None) -> int:
        own = self._hardware.info.modulus
        modulus, bits = own if given is None else integer("the modulus", given), own.bit_length()
        if not 3 <= modulus < 1 << bits or modulus % 2 == 0:
            raise InputError(f"the modulus must be odd, at least 3 and of at most {bits} bits, not {given}")
        return modulus

    def _register(self, name: str, number: int | None) -> int:
        slots = self._hardware.info.slots
        if number is None or not _MODULUS_REGISTER < integer(name, number) < slots:
            raise InputError(f"{name} must be a register from 1 to {slots - 1}, not {number}")
        return int(number)

    def _instruction(self, where: str, given: Queued) -> _Instruction:
        if not isinstance(given, tuple | list) or len(given) != 4:
            raise InputError(f"{where} must be (operation, a, b, destination), not {given!r}")
        name, a, b, d = given
        if not isinstance(name, str) or (opcode := _OPCODES.get(name.lower())) is None:
            raise InputError(f"{where}: unknown operation {name!r}; the known ones are {', '.join(_OPCODES)}")
        if b is not None and not takes_b(opcode):
            raise InputError(f"{where}: {name} has one operand, so b must be None, not {b}")
        a, d = self._register(f"{where}: a", a), self._register(f"{where}: the destination", d)
        return _Instruction(opcode, a, self._register(f"{where}: b", b) if takes_b(opcode) else a, d)

    def run(
        self,
        instructions: Iterable[Queued],
        write: Mapping[int, int],
        read: Iterable[int],
        modulus: int | None,
    ) -> tuple[dict[int, int], int]:
        """The registers that were read, and the cycles."""
        hardware = self._hardware
        if not hardware.info.queue_depth:
            name = hardware.info.name
            raise UsageError(f"the {name} core has no instruction queue; the lightweight one does")
        modulus = self._modulus(modulus)
        values = {
            self._register("each key of `write`", register): fitting(
                hardware.info, f"register {register}", value
            )
            for register, value in write.items()
        }
        wanted = [self._register("each item of `read`", register) for register in read]
        program = [self._instruction(f"instruction {n}", given) for n, given in enumerate(instructions)]

        continues = self._turn == hardware.operations_begun and hardware.has_our_tag()
        bounds = dict(self._bounds) if continues else {}
        bounds |= {register: value + 1 for register, value in values.items()}
        _follow(program, bounds, modulus)
        for register in wanted:
            _bound_of(register, bounds, "`read`")

        # A call that continues keeps the tag, so that no reset can fall between two of them unseen.
        self._turn = None
        if not continues:
            hardware.abort()  # the queue drops everything while a secret operand waits for its run
            hardware.begin()
        results, cycles = self._compute(program, values, wanted, modulus)
        self._bounds = bounds | {register: value + 1 for register, value in results.items()}
        self._turn = hardware.operations_begun
        return results, cycles

    def _compute(
        self, program: Sequence[_Instruction], values: Mapping[int, int], wanted: Sequence[int], modulus: int
    ) -> tuple[dict[int, int], int]:
        hardware = self._hardware
        (before,) = hardware.read(regs.CYCLES)
        # The first push makes ordinary registers of the slots of secret operands, so `values` come after it.
        hardware.transfer([hardware.writing(_MODULUS_REGISTER, modulus)])
        self._push([_LOAD_MODULUS])
        hardware.transfer([hardware.writing(register, value) for register, value in values.items()])
        self._push(program)
        *slots, end = hardware.transfer([*map(hardware.reading, wanted), END])
        _, after = hardware.check_end("the queued instructions", end)
        results = {register: from_words(words) for register, words in zip(wanted, slots, strict=True)}
        return results, (after - before) % (1 << WORD_BITS)

    def _push(self, program: Sequence[_Instruction]) -> None:
        """Returns when they have run."""
        hardware, words = self._hardware, [instruction.word for instruction in program]
        for start in range(0, len(words), regs.QUEUE_WORDS):
            hardware.transport.write(regs.QUEUE_BASE, words[start : start + regs.QUEUE_WORDS])
        hardware.wait(hardware.queue_cycles)

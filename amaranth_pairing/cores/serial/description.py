"""The serial datapath's options, and the units that follow from them."""

import dataclasses
from dataclasses import dataclass
from typing import cast

from amaranth_pairing._checks import require_integer, require_type
from amaranth_pairing.arithmetic import MultiplierConfig, SerialAdder
from amaranth_pairing.arithmetic.multipliers.adapted import within_bounds
from amaranth_pairing.arithmetic.multipliers.by_words import MultiplierByWords
from amaranth_pairing.arithmetic.multipliers.ring.multiplier import RingMultiplier
from amaranth_pairing.compiler import Program
from amaranth_pairing.compiler.machines.serial.machine import (
    ACCESSES_AN_INSTRUCTION,
    SerialMachine,
    WordMultiplier,
)
from amaranth_pairing.errors import InputError
from amaranth_pairing.targets.ice40 import ICE40_UP5K

from ..description import Datapath, Description, Parameter
from ..interface import MAX_OPERAND_WORDS, MAX_SLOTS, CoreComponent, CoreInfo
from ..wipe import with_wipe
from .datapath import SerialDatapath, overflows_up5k, wipe_plan
from .ram import check_spram


@dataclass(frozen=True, kw_only=True)
class Serial(Datapath):
    """The docstring of `compose` explains the parameters."""

    kind = "serial"
    default_multiplier = "systolic"

    word_width: int | None = None
    queue_depth: int | None = None
    ice40: bool | None = None

    def describe(self) -> dict[str, Parameter]:
        return {"word_width": self.word_width, "queue_depth": self.queue_depth, "ice40": self.ice40}

    def __post_init__(self) -> None:
        if self.word_width is not None:
            require_integer("word_width", self.word_width)
            if self.word_width not in (32, 64, 128):
                raise InputError(f"a word of the RAM must have 32, 64 or 128 bits, not {self.word_width}")
        if self.queue_depth is not None:
            require_integer("queue_depth", self.queue_depth, 1, 1024)
        if self.ice40 is not None:
            require_type("ice40", self.ice40, bool)

    def _on_ice40(self, description: Description) -> bool:
        return description.family.has_spram if self.ice40 is None else self.ice40

    def _ring(self, description: Description, width: int) -> RingMultiplier | None:
        """The word-serial multiplier's form on an iCE40, which has no room for whole operands."""
        tile, budget = description.family.tile, description.dsp_budget
        budget = ICE40_UP5K.capacity.dsps if budget is None else budget
        is_wanted = description.multiplier == "word-serial" and self._on_ice40(description)
        if is_wanted and width == RingMultiplier.word_width and RingMultiplier.can_use(tile, budget):
            return RingMultiplier(modulus=description.modulus, tile=tile, dsp_budget=budget)
        return None

    def _multiplier(self, description: Description, adder: SerialAdder) -> MultiplierConfig:
        width, modulus = adder.word_width, description.modulus
        demand = dataclasses.replace(
            description.demand(),
            target=dataclasses.replace(description.family, has_free_bypass=self._on_ice40(description)),
            operand_bound=adder.operand_bound,
            min_interval=ACCESSES_AN_INSTRUCTION * adder.word_count,
            tuning={**dict(description.tuning), "word_width": width},
        )
        multiplier = description.multiplier_for(demand)
        if multiplier.representation == "polynomial":
            raise InputError(
                "the serial datapath's adder cannot add polynomials; only the wide datapath has one that can"
            )
        if multiplier.by_words(width):
            # Such a one can take the queue's modulus from the adder.
            return description.multiplier_for(dataclasses.replace(demand, loadable_bits=modulus.bit_length()))
        bounded = within_bounds(
            multiplier, demand.target.tile, operands=adder.operand_bound, results=adder.operand_bound
        )
        return MultiplierByWords(bounded, modulus, width, adder.word_count)

    def machine(self, description: Description) -> SerialMachine:
        width = self.word_width or (32 if description.family.has_slow_carries else 64)
        adder = SerialAdder(modulus=description.modulus, word_width=width, canonical=False, loadable=True)
        config = self._ring(description, width) or self._multiplier(description, adder)
        multiplier = cast(WordMultiplier, config)
        if multiplier.word_count != adder.word_count:
            raise InputError(
                f"the multiplier takes {multiplier.word_count} words, and a register has {adder.word_count}"
            )
        machine = SerialMachine(multiplier=multiplier, adder=adder, registers=MAX_SLOTS)
        if isinstance(config, RingMultiplier):
            # The ring allows a faster clock than a loadable adder does, or the usual interlocks.
            built_in = dataclasses.replace(adder, loadable=False)
            machine = dataclasses.replace(machine, adder=built_in, compare_cycles=3)
        require_integer(
            "the number of 32-bit words in a register", machine.operand_words, 1, MAX_OPERAND_WORDS
        )
        if self.queue_depth and not config.settings:
            raise InputError("the queue loads its own modulus, and this multiplier has one built in")
        return machine

    def _queue_depth(self, program: Program, description: Description) -> int:
        """Without distributed RAM it is made of flip-flops."""
        if not cast(MultiplierConfig, program.machine.multiplier).settings:
            return 0
        return self.queue_depth or (32 if description.family.has_distributed_ram else 2)

    def overflows(self, program: Program, description: Description) -> bool:
        return self._on_ice40(description) and overflows_up5k(program)

    def accept(self, program: Program, description: Description) -> Program:
        if self._on_ice40(description):
            check_spram(program.registers_used, cast(SerialMachine, program.machine).multiplier.word_count)
        return program

    def complete(self, info: CoreInfo, program: Program, description: Description) -> CoreInfo:
        info = with_wipe(info, wipe_plan(program))
        return dataclasses.replace(info, slots=MAX_SLOTS, queue_depth=self._queue_depth(program, description))

    def create(self, program: Program, description: Description) -> CoreComponent:
        return SerialDatapath(
            program, queue_depth=self._queue_depth(program, description), ice40=self._on_ice40(description)
        )

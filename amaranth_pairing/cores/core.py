"""A described core: its machine, the microcode compiled for that, and what a host must know of both."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import cast

from amaranth.back.rtlil import convert  # pyright: ignore[reportMissingImports]
from amaranth.hdl import Signal

from amaranth_pairing._cache import cached_directory, digest, source_digest
from amaranth_pairing.arithmetic import MultiplierConfig, UnitComponent, UnitConfig
from amaranth_pairing.compiler import Image, Program
from amaranth_pairing.compiler.link import compile_program
from amaranth_pairing.compiler.machine import Machine
from amaranth_pairing.compiler.program import dump_program, load_program
from amaranth_pairing.errors import InputError, UsageError
from amaranth_pairing.formulas import EntryPoint, select_entry_points
from amaranth_pairing.targets import Target

from .description import AnyCurve, Description
from .interface import CoreComponent, CoreInfo, EntryInfo
from .wide.description import Wide
from .wide.load_plan import LoadPlan

_SOURCES = ("curves", "formulas", "compiler", "targets", "arithmetic", "cores")


def _netlist(unit: UnitConfig) -> str:
    component = cast(UnitComponent, unit.create())
    component.hold = Signal()
    return convert(component, emit_src=False)


@dataclass(frozen=True)
class NamedCore:
    """A core, as `get_core`, `build_core` and `compose` return it.

    Its microcode is compiled when `info`, `program`, `image` or `create` first needs it.

    Attributes
    ----------
    description : Description
        The options that it was made from.
    """

    description: Description
    # An image to run in place of the description's entry points.
    given: Image | None = field(default=None, hash=False, repr=False)

    def __post_init__(self) -> None:
        """Whatever can be refused without compiling is refused here."""
        _ = self.given or self.entry_points
        if (budget := self.description.dsp_budget) is not None and self.dsp_count > budget:
            raise InputError(f"this multiplier takes {self.dsp_count} DSP blocks, and the budget is {budget}")

    @cached_property
    def machine(self) -> Machine:
        """The datapath and its units, as the compiler sees them. A large program may add registers.

        :meta private:
        """
        return self.description.datapath.machine(self.description)

    @property
    def multiplier(self) -> MultiplierConfig:
        """The multiplier's configuration as sized for this core, with its timing and its radix."""
        return cast(MultiplierConfig, (self.program.machine if self.given else self.machine).multiplier)

    @property
    def dsp_count(self) -> int:
        """The DSP blocks of all its units, as configured. Synthesis may need a few less."""
        return self.machine.dsp_count

    @property
    def target(self) -> Target | None:
        """The FPGA family, or None if `compose` was given none, in which case the units suit the ECP5."""
        return self.description.target

    @property
    def curve(self) -> AnyCurve | None:
        """The curve that it was made for, or that its entry points name. None for a bare modulus."""
        if self.given:
            return self.given.curve
        named = (entry.curve for entry in self.description.entry_points if entry.curve)
        return self.description.curve or next(named, None)

    @cached_property
    def _selected(self) -> tuple[EntryPoint, ...]:
        if not self.description.entries:
            return ()
        if self.curve is None:
            raise UsageError("the toolkit's own entry points need a curve, not only a modulus")
        return select_entry_points(self.curve, self.description.entries)

    @property
    def entry_points(self) -> tuple[EntryPoint, ...]:
        """Your entry points, and then the toolkit's. A core that runs an image has none to compile."""
        return () if self.given else self.description.entry_points + self._selected

    @property
    def built_in(self) -> tuple[str, ...]:
        """The names of those entry points that are the toolkit's own. Yours may have any name."""
        return self.given.built_in if self.given else tuple(entry.name for entry in self._selected)

    @cached_property
    def _foreign_units(self) -> list[UnitConfig]:
        """The user's own, whose source no digest covers."""
        parts = (part for unit in self.machine.all_units for part in cast(UnitConfig, unit).parts)
        return [
            part for part in parts if not type(part).__module__.startswith("amaranth_pairing.arithmetic.")
        ]

    def _compile(self) -> Program:
        if self.given:
            # Another machine is a better reason to give than a modulus that is too wide for this one.
            machine = self.given.program_for(self.machine.holding(self.given.registers_used)).machine
            return self.given.program_for(machine.with_modulus(self.given.modulus))
        fastest, datapath = self._compile_form(cramped=False), self.description.datapath
        if not datapath.overflows(fastest, self.description):
            return fastest
        try:
            shortest = self._compile_form(cramped=True)
        except InputError:  # its calls nest deeper
            return fastest
        return fastest if datapath.overflows(shortest, self.description) else shortest

    def _compile_form(self, *, cramped: bool) -> Program:
        if self.description.entry_points or self._foreign_units:
            return compile_program(self.entry_points, self.machine, cramped=cramped)

        def fill(folder: Path) -> None:
            program = compile_program(self.entry_points, self.machine, cramped=cramped)
            (folder / "program.json").write_text(dump_program(program), encoding="utf-8")

        work = self.machine, self.curve, self.description.entries, cramped
        key = digest(source_digest(*_SOURCES), repr(work))
        stored = cached_directory("microcode", key, fill) / "program.json"
        return load_program(stored.read_text(encoding="utf-8"), self.machine)

    @cached_property
    def program(self) -> Program:
        """The compiled microcode. Its ``listing()`` is that code as text, with each routine's cycles."""
        return self.description.datapath.accept(self._compile(), self.description)

    @cached_property
    def image(self) -> Image:
        """The microcode in the form that can be stored, and loaded into a programmable core."""
        program = self.program
        return self.given or Image(
            core=self.description.name,
            target=self.target and self.target.name,
            description=self.description.describe(),
            machine=program.machine.describe(),
            modulus=program.machine.modulus,
            curve=self.curve,
            built_in=self.built_in,
            slots=program.slots,
            registers_used=program.registers_used,
            entries=program.entries,
            routines=program.routines,
            constants=program.constants,
            words=program.words,
        )

    def with_image(self, image: Image) -> "NamedCore":
        """This core with the program of ``image``. Raises `InputError` if that is for other hardware."""
        if not isinstance(image, Image):
            raise UsageError(
                f"an Image, such as core.image or read_image give, is needed, not {type(image).__name__}"
            )
        other = NamedCore(self.description, image)
        _ = other.info
        return other

    @property
    def info(self) -> CoreInfo:
        """What a host needs to drive the core: its entry points, slots, lanes and identity."""
        return self._info

    @cached_property
    def _info(self) -> CoreInfo:
        program, machine = self.program, self.program.machine
        entries = tuple(
            EntryInfo(
                name=entry.routine.name,
                number=number,
                inputs=entry.inputs,
                outputs=entry.outputs,
                faults=entry.faults,
                cycles=entry.routine.cycles,
                floor=machine.floor(entry.routine.products),
                secrets=program.secrets_of(entry),
            )
            for number, entry in enumerate(program.entries)
        )
        identity = int(digest(repr(machine), dump_program(program))[:16], 16)
        name, words = self.description.name, machine.operand_words
        info = CoreInfo(name, identity, machine.modulus, words, program.slots, entries, machine.threads)
        return self.description.datapath.complete(info, program, self.description)

    @cached_property
    def load_plan(self) -> LoadPlan:
        """The words that put its program into a loadable core.

        ``load_plan.whole()`` lists the transfers in order, each with a load ``address`` and its ``words``.
        docs/interfaces.md has the protocol. Raises `UsageError` if the program is built in.
        """
        if not self.info.loads:
            raise UsageError(f"the {self.info.name} core has its program built in")
        return cast(Wide, self.description.datapath).load_plan(self.program)

    @property
    def cache_key(self) -> str:
        """Text that changes whenever the hardware that `create` gives does."""
        foreign = map(_netlist, self._foreign_units)
        hardware = (self.description.datapath, self.description.family, self.program.machine, self.info)
        return digest(source_digest(*_SOURCES), repr(hardware), dump_program(self.program), *foreign)

    def create(self) -> CoreComponent:
        """A new component in the ``sync`` domain. Its ``host`` has a `CoreSignature` to match `info`."""
        return self.description.datapath.create(self.program, self.description)

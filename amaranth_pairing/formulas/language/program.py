"""Entry points: what a host can start on a core."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, NoReturn, TypeAlias

from amaranth_pairing.curves import Curve
from amaranth_pairing.curves.montgomery import MontgomeryCurve
from amaranth_pairing.errors import InputError, UsageError

from .blame import Blaming, ProgramError, definition_of, formula_error
from .coordinates import all_set
from .field import Element, Flag, IntegerField, Opaque, Word
from .layout import Layout, Operand

# One bit each, in a word of the host's.
MAX_FAULTS = 32

Returned: TypeAlias = "Opaque | int | Sequence[Returned]"


class Outcome(NamedTuple):
    """What an entry point with faults returns.

    Parameters
    ----------
    values : sequence
        One value per output, in order.
    faults : sequence of Flag
        One flag per fault, in order. A flag that is set refuses the input.
    """

    values: Sequence[Returned]
    faults: Sequence[Flag] = ()


class Refusal(InputError):
    """An entry point has refused its input.

    Attributes
    ----------
    reasons : tuple of str
        The messages of the faults that it raised.
    cycles : int
        The cycles that the core took; 0 from the integer model.
    """

    def __init__(self, reasons: Sequence[str], cycles: int = 0) -> None:
        self.reasons, self.cycles = tuple(dict.fromkeys(reasons)), cycles
        super().__init__(self.reasons)

    def __str__(self) -> str:
        return "; ".join(self.reasons)


@dataclass(frozen=True)
class EntryPoint:
    """A formula with named operands, which a host can start on a core.

    `entry_point` makes one from a function. Construct one yourself only to get the operands unchecked.

    Parameters
    ----------
    name : str
        The name by which a host starts it.
    inputs, outputs : tuple of str
        The names of the slots of its operands and its results.
    faults : tuple of str
        The reasons for which it can refuse its input, each a message for the user. Fault `n` is bit `n` of
        the core's fault register. When any is raised, every output is 0.
    body : callable
        It gets a `Word` for each input, in a mapping by name, and returns an `Outcome` of elements.
    secrets : tuple of str
        The inputs that the host cannot read back. The core wipes them after the run, with everything that
        it computed from them.
    curve : Curve, optional
        The curve that it is written for.
    """

    name: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    faults: tuple[str, ...]
    body: Callable[[Mapping[str, Word]], Outcome]
    secrets: tuple[str, ...] = ()
    curve: Curve | MontgomeryCurve | None = None

    def __post_init__(self) -> None:
        if isinstance(self.secrets, str):
            raise formula_error(f"the secrets of {self.name} must be a tuple of names, not one string")
        for name in self.secrets:
            if name not in self.inputs:
                raise formula_error(f"the secret {name!r} is no operand of {self.name}")
        if any(len(set(names)) < len(names) for names in (self.inputs, self.outputs)):
            raise formula_error(f"{self.name} has two inputs or two outputs of the same name")
        if len(self.faults) > MAX_FAULTS:
            raise formula_error(f"{self.name} has {len(self.faults)} faults; the limit is {MAX_FAULTS}")

    @property
    def place(self) -> str | None:
        """The user's file and line at which it is defined; None for one of ours.

        :meta private:
        """
        return definition_of(self.body)

    def blaming(self) -> Blaming:
        """A block in which any failure gets the user's line, or else this entry point's `place`.

        :meta private:
        """
        return Blaming(self.body)

    def __call__(self, *arguments: object) -> NoReturn:
        raise formula_error(f"{self.name} is an entry point; use its evaluate, or share a plain function")

    def run(self, words: Sequence[Word]) -> tuple[list[Element], list[Flag]]:
        """Run the body, on whichever field the words belong to. It gives the outputs and the faults.

        :meta private:
        """
        if len(words) != len(self.inputs):
            raise InputError(f"{self.name} takes {len(self.inputs)} operands, not {len(words)}")
        with self.blaming():
            if self.curve and any(word.field.modulus != self.curve.p for word in words):
                raise InputError(f"{self.name} is for {self.curve.name}, whose prime is not this modulus")
            values, faults = self._checked(self.body(dict(zip(self.inputs, words, strict=True))))
            if faults:
                accepted = all_set(~fault for fault in faults)
                values = [value.masked(accepted) for value in values]
        return values, faults

    def _checked(self, outcome: Outcome) -> tuple[list[Element], list[Flag]]:
        values, faults = outcome
        if (len(values), len(faults)) != (len(self.outputs), len(self.faults)):
            raise InputError(
                f"{self.name} declares {len(self.outputs)} outputs and {len(self.faults)} faults, "
                f"but returns {len(values)} and {len(faults)}"
            )
        elements = [value for value in values if isinstance(value, Element)]
        if len(elements) < len(values) or not all(isinstance(fault, Flag) for fault in faults):
            raise InputError(f"{self.name} must return elements as its outputs and flags as its faults")
        return elements, list(faults)

    def evaluate(self, modulus: int, operands: Sequence[int]) -> tuple[list[int], int]:
        """Run it on integers, one for each of `inputs`. It returns the outputs and the fault bits."""
        field = IntegerField(modulus)
        values, faults = self.run([field.word(operand) for operand in operands])
        return [int(value) for value in values], sum(int(flag) << n for n, flag in enumerate(faults))

    def compute(self, operands: Mapping[str, Operand], modulus: int | None = None) -> dict[str, Operand]:
        """Run it on integers, with the operands and results of `Driver.run`: lists, points and scalars.

        The modulus is by default the prime of `curve`. Raises `Refusal` where a core would.
        """
        if modulus is None:
            if self.curve is None:
                raise UsageError(f"{self.name} has no curve, so give a modulus")
            modulus = self.curve.p
        numbers = Layout(self.inputs, modulus).spread(self.name, operands)
        values, fault_bits = self.evaluate(modulus, list(numbers.values()))
        if fault_bits:
            raise Refusal([fault for bit, fault in enumerate(self.faults) if fault_bits >> bit & 1])
        return Layout(self.outputs, modulus).gather(dict(zip(self.outputs, values, strict=True)))


def require_distinct_names(entries: Sequence[EntryPoint]) -> None:
    seen: dict[str, EntryPoint] = {}
    for entry in entries:
        if entry.name in seen:
            reason = f"the program has two entry points called {entry.name}, and each needs its own name"
            raise ProgramError(reason, entry.place or seen[entry.name].place)
        seen[entry.name] = entry

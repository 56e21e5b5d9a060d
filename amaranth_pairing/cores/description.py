"""What a core is: one frozen value, from which its microcode and its hardware follow."""

from __future__ import annotations

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from amaranth_pairing.arithmetic.interface import Demand, MultiplierConfig, UnitConfig
from amaranth_pairing.arithmetic.multipliers import multiplier_kind
from amaranth_pairing.compiler import Program
from amaranth_pairing.compiler.machine import Machine
from amaranth_pairing.curves import Curve
from amaranth_pairing.curves.montgomery import MontgomeryCurve
from amaranth_pairing.formulas import EntryPoint
from amaranth_pairing.targets import DEFAULT_TARGET, Target, Tile

from .interface import CoreComponent, CoreInfo

AnyCurve = Curve | MontgomeryCurve
Parameter = int | str | UnitConfig | tuple[str | UnitConfig, ...] | None
# An option as a file holds it.
Stored = int | str | list[str]


@dataclass(frozen=True, kw_only=True)
class Datapath(ABC):
    """A datapath's own parameters. None stands for what suits the curve and the target."""

    kind: ClassVar[str]
    default_multiplier: ClassVar[str]

    @abstractmethod
    def describe(self) -> dict[str, Parameter]:
        """Every parameter, under the name that `compose` takes and that files store."""

    @abstractmethod
    def machine(self, description: Description) -> Machine:
        """Choose the units. Raises `InputError`, with the reason, if the multiplier cannot serve."""

    def overflows(self, program: Program, description: Description) -> bool:
        """Whether no part of the family has room for this program, so that a shorter form is worth a try."""
        return False

    def accept(self, program: Program, description: Description) -> Program:
        """The program as the datapath will run it. Raises `InputError` if it does not fit."""
        return program

    @abstractmethod
    def complete(self, info: CoreInfo, program: Program, description: Description) -> CoreInfo:
        """`info`, with what the datapath adds to the program: lanes, a queue, the cycles of a wipe."""

    @abstractmethod
    def create(self, program: Program, description: Description) -> CoreComponent: ...


@dataclass(frozen=True, kw_only=True)
class Description:
    """The options that a core was made from, as a frozen value. It is a `NamedCore`'s ``description``.

    Attributes
    ----------
    name, multiplier, dsp_budget, tile, entries, entry_points
        As `compose` was given them, with the defaults filled in.
    target : Target or None
        The FPGA family, if one was named.
    modulus : int
        The modulus, which is the curve's prime if there is a curve.
    curve : Curve, MontgomeryCurve or None
        None for a bare modulus.
    """

    name: str
    datapath: Datapath
    multiplier: str | MultiplierConfig
    dsp_budget: int | None = None
    # The parameters of a multiplier that is given by its kind.
    tuning: tuple[tuple[str, int], ...] = ()
    target: Target | None = None
    tile: Tile | None = None
    modulus: int
    curve: AnyCurve | None = None
    entries: tuple[str, ...] = ()
    entry_points: tuple[EntryPoint, ...] = ()

    @property
    def family(self) -> Target:
        """What the units are shaped for.

        :meta private:
        """
        target = self.target or DEFAULT_TARGET
        return dataclasses.replace(target, tile=self.tile) if self.tile else target

    def demand(self) -> Demand:
        """What the description asks of its multiplier. A datapath adds its own wishes.

        :meta private:
        """
        return Demand(
            modulus=self.modulus, target=self.family, dsp_budget=self.dsp_budget, tuning=dict(self.tuning)
        )

    def multiplier_for(self, demand: Demand) -> MultiplierConfig:
        """One of the named kind, sized to the demand; or the one that was given, as it is.

        :meta private:
        """
        if isinstance(self.multiplier, str):
            return multiplier_kind(self.multiplier).sized(demand)
        return self.multiplier

    def describe(self) -> Mapping[str, Stored] | None:
        """The arguments from which `compose` makes this hardware again, given the curve or the modulus.

        Core files and images store them. The result is None if the multiplier or a unit was given as a
        configuration, or if there is a ``tile``.
        """
        defaults = type(self.datapath)().describe()
        options: dict[str, Parameter] = {
            "name": self.name,
            "datapath": self.datapath.kind,
            "target": self.family.name,
            "entries": self.entries,
            "multiplier": self.multiplier,
            "dsp_budget": self.dsp_budget,
            **dict(self.tuning),
            **{key: value for key, value in self.datapath.describe().items() if value != defaults[key]},
        }
        stored: dict[str, Stored] = {}
        for key, value in options.items():
            if isinstance(value, int | str):
                stored[key] = value
            elif isinstance(value, tuple) and all(isinstance(item, str) for item in value):
                stored[key] = list(map(str, value))
            elif value is not None:
                return None
        return None if self.tile else stored

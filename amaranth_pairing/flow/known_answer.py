"""An operation whose result is known without the hardware."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self, cast

from amaranth_pairing.arithmetic import MultiplierConfig
from amaranth_pairing.compiler import run_model
from amaranth_pairing.cores import NamedCore
from amaranth_pairing.cores.interface import Core
from amaranth_pairing.cores.single import SingleMultiplier
from amaranth_pairing.curves import Curve
from amaranth_pairing.curves.montgomery import MontgomeryCurve
from amaranth_pairing.errors import InputError, UsageError
from amaranth_pairing.formulas import pairing, select_entry_points
from amaranth_pairing.formulas.groups.ladder import COORDINATE, RESULT, SCALAR, ladder_entry_point
from amaranth_pairing.formulas.language.layout import point_operands
from amaranth_pairing.host.jobs import make_answer
from amaranth_pairing.host.points import POINT_NAMES


@dataclass(frozen=True)
class KnownAnswer:
    """A case that an exported testbench checks. `export` needs one for a core of your own.

    Parameters
    ----------
    description
        What the case is, for messages: "the pairing of the generators", say.
    entry
        The name of the entry point.
    inputs
        Its operands, by name.
    outputs
        The results that they must give, by name.
    """

    description: str
    entry: str
    inputs: Mapping[str, int]
    outputs: Mapping[str, int]

    @classmethod
    def of_core(cls, core: Core, operands: Mapping[str, int] | None = None) -> Self:
        """The case that `export` and the self-test use by default.

        If the core has entry points of the toolkit's and no `operands` are given, it is `of_generators` or
        `of_base_point`. Otherwise it is the instruction-level model's answer for the first entry point, on
        `operands` or else on 1, 2, 3 and so on.
        """
        if isinstance(core, SingleMultiplier):
            return cast(Self, multiplier_cases(core.multiplier)[0])
        if not isinstance(core, NamedCore):
            raise UsageError(f"the {core.info.name} core is your own, so give a KnownAnswer for it")
        if core.built_in and core.curve is not None and operands is None:
            if isinstance(core.curve, MontgomeryCurve):
                return cls.of_base_point(core.curve)
            return cls.of_generators(core.curve, core.built_in)
        entry, modulus = core.info.entries[0], core.info.modulus
        if entry.random_words:
            raise UsageError(f"{entry.name} draws randomness, so it has no known answer for a testbench")
        inputs = operands or {name: number % modulus for number, name in enumerate(entry.inputs, start=1)}
        chosen = "the given operands" if operands else "the operands 1, 2, 3 and so on"
        run = run_model(core.program, entry.name, inputs)
        if isinstance(refusal := make_answer(entry, list(run.outputs.values()), run.faults, 0), InputError):
            raise InputError(f"{entry.name} refuses {chosen} ({refusal}); give others with --case")
        return cls(f"{entry.name} on {chosen}", entry.name, inputs, run.outputs)

    def without_secrets(self, core: Core) -> Self:
        """The answer for the same public operands, with 1, 2, 3 and so on in the place of the secret ones.

        :meta private:
        """
        secrets = core.info.entry(self.entry).secrets
        if not secrets:
            return self
        stand_ins = {name: number % core.info.modulus for number, name in enumerate(secrets, start=1)}
        try:
            known = self.of_core(core, {**self.inputs, **stand_ins})
        except InputError:
            raise InputError(
                f"an export holds no secret of yours, and {self.entry} refuses 1, 2, 3 and so on for "
                f"{', '.join(secrets)}; in Python, give `export` a KnownAnswer with throwaway values"
            ) from None
        return replace(known, description=f"{known.description}, with stand-ins for the secret ones")

    @classmethod
    def of_generators(cls, curve: Curve, entries: Sequence[str] = ("pairing",)) -> Self:
        """The pairing of the curve's generators, from the integer model.

        If `entries` has no ``pairing``, it is another of those entry points on the generators.
        """
        offered = [entry for entry in select_entry_points(curve, entries) if entry.name in entries]
        # One with results is a better test than one that only checks its operands.
        entry = min(offered, key=lambda entry: (entry.name != "pairing", not entry.outputs))
        known: dict[str, int] = {}
        for name, point in zip(POINT_NAMES, (curve.g1, curve.g2), strict=True):
            for label in (name, f"{name}2"):
                known |= point_operands(label, curve.coordinates(name), point)
        if entry.name.startswith("gt-"):
            known |= {f"f{n}": value for n, value in enumerate(pairing(curve, curve.g1, curve.g2))}
        # The rest may be any numbers: factors of a product, projective coordinates, digits of a scalar.
        inputs = {name: known.get(name, 1 + n % 2) for n, name in enumerate(entry.inputs, start=1)}
        values, _ = entry.evaluate(curve.p, list(inputs.values()))
        what = "the pairing of" if entry.name == "pairing" else f"{entry.name} on"
        what += " the generators of" if known.keys() & inputs.keys() else " small numbers, for"
        return cls(f"{what} {curve.name}", entry.name, inputs, dict(zip(entry.outputs, values, strict=True)))

    @classmethod
    def of_base_point(cls, curve: MontgomeryCurve) -> Self:
        """The first of RFC 7748's iterations, from the integer model."""
        (result,), _ = ladder_entry_point(curve).evaluate(curve.p, [curve.base, curve.base])
        return cls(
            description=f"{curve.function.upper()} with k = u = {curve.base}",
            entry=curve.function,
            inputs={SCALAR: curve.base, COORDINATE: curve.base},
            outputs={RESULT: result},
        )


def multiplier_cases(unit: MultiplierConfig) -> list[KnownAnswer]:
    """Products in the multiplier's own form, from its bit-exact model."""
    p = unit.modulus
    cases = []
    for x, y in ((p // 3, p // 5), (p - 1, p - 1), (0, 1), (1, p - 1)):
        a, b = unit.encode(x), unit.encode(y)
        cases.append(KnownAnswer("a product", "multiply", {"a": a, "b": b}, {"value": unit.model(a, b)}))
    return cases

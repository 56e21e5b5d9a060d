"""Entry points from plain Python functions."""

import functools
import inspect
import types
import typing
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Annotated, NamedTuple, overload

from amaranth_pairing.curves import Curve, get_curve
from amaranth_pairing.curves.montgomery import MontgomeryCurve, find_montgomery_curve
from amaranth_pairing.errors import ToolkitError

from ..language.blame import formula_error
from ..language.coordinates import all_set
from ..language.field import Element, Flag, Word
from ..language.program import EntryPoint, Outcome
from .kinds import CURVE_TYPES, Kind, ListOf, ScalarKind, kind_of

Function = Callable[..., object]
# Names of numbers, or each name with the annotation that says its kind.
Outputs = Sequence[str] | Mapping[str, object]

# Beyond so many reasons to refuse an operand, the messages no longer say which operand it is.
_MAX_NAMED_FAULTS = 16
# For annotations that are text, in a file that imports these for its type checker alone.
_OUR_TYPES = {kind.__name__: kind for kind in (Element, Flag, Outcome, *CURVE_TYPES)}


@overload
def entry_point(function: Function, /) -> EntryPoint: ...
@overload
def entry_point(
    *,
    name: str | None = None,
    curve: Curve | MontgomeryCurve | str | None = None,
    outputs: Outputs = ("result",),
    faults: Sequence[str] = (),
    secrets: Sequence[str] = (),
    trusted: Sequence[str] = (),
) -> Callable[[Function], EntryPoint]: ...
def entry_point(
    function: Function | None = None,
    /,
    *,
    name: str | None = None,
    curve: Curve | MontgomeryCurve | str | None = None,
    outputs: Outputs = ("result",),
    faults: Sequence[str] = (),
    secrets: Sequence[str] = (),
    trusted: Sequence[str] = (),
    **unknown: object,
) -> EntryPoint | Callable[[Function], EntryPoint]:
    """A decorator that makes an `EntryPoint` of a function. docs/programs.md has examples.

    The function's parameters name the operands. An operand is an `Element`, unless it is annotated as `G1`,
    `G2`, `GT`, `Scalar`, `Fp2`, `Fp4` or `Fpk`, or as a list, such as `Annotated[list[G1], 4]`. An alias or
    a `NewType` of a kind is that kind. A union such as `G1 | None` is refused, and any annotation that names
    no kind means `Element`.

    The core refuses an operand that is out of range or outside its group. Beyond 16 such reasons for
    refusal, the messages no longer say which operand it is.

    Parameters
    ----------
    name : str, optional
        By default the function's.
    curve : Curve or str, optional
        The curve of its points, pairing values, scalars and extension fields.
    outputs : sequence or mapping
        The names of the results. The function returns a value for each: an element, an integer, or a flag,
        which gives 0 or 1. For other kinds, give a mapping from each name to its kind. The kind of a single
        result may be the return annotation instead, if there are no `faults`.
    faults : sequence of str
        The messages with which the function can refuse its input. It then returns `Outcome(values, flags)`.
    secrets : sequence of str
        The operands that cannot be read back, and that the core wipes after the run. A `Scalar` always is
        one. Operands of one name share a slot, so such an operand is secret in all entry points of a core.
    trusted : sequence of str
        The operands of which only the range is checked. One outside its group gives meaningless results.
    """
    if unknown:
        known = "name, curve, outputs, faults, secrets and trusted"
        raise formula_error(f"entry_point takes {known}, not {', '.join(unknown)}")
    if any(isinstance(names, set | frozenset) and len(names) > 1 for names in (outputs, faults)):
        raise formula_error("outputs and faults go by their order, and a set has none; give a tuple")
    declared = _Declaration(
        None if name is None else _texts("names", [name])[0],
        None if curve is None else read_curve(curve),
        outputs,
        _texts("faults", faults),
        _texts("secrets", secrets),
        _texts("trusted", trusted),
    )
    return declared.entry_point if function is None else declared.entry_point(function)


def read_curve(curve: object) -> Curve | MontgomeryCurve:
    """A curve as a program gives it: itself, or its name."""
    if isinstance(curve, Curve | MontgomeryCurve):
        return curve
    if not isinstance(curve, str):
        raise formula_error(f"a curve must be a Curve or its name, not {type(curve).__name__}")
    try:
        return find_montgomery_curve(curve) or get_curve(curve)
    except ToolkitError as error:
        raise formula_error(str(error)) from None


def _texts(what: str, texts: object) -> tuple[str, ...]:
    listed = tuple(texts) if isinstance(texts, Iterable) and not isinstance(texts, str) else (texts,)
    if not all(isinstance(text, str) for text in listed):
        raise formula_error(f"{what} must be strings, not {texts!r:.60}")
    return typing.cast(tuple[str, ...], listed)


def _evaluated(annotation: object, function: Function) -> object:
    """With any text in it read as in the function's own file."""
    plain = inspect.unwrap(function.func if isinstance(function, functools.partial) else function)
    names = _OUR_TYPES | getattr(plain, "__globals__", {})
    holder = types.SimpleNamespace(__annotations__={"it": annotation})
    return typing.get_type_hints(holder, names, include_extras=True)["it"]


def _annotations(name: str, function: Function) -> tuple[dict[str, object], object]:
    """Those of the parameters by name, and that of the result."""
    signature = inspect.signature(function)
    parameters = signature.parameters.values()
    if not parameters or any(p.kind not in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD) for p in parameters):
        raise formula_error(f"{name} must have one or more plain parameters, which name its operands")
    if any(parameter.default is not parameter.empty for parameter in parameters):
        raise formula_error(f"every parameter of {name} is an operand, and so can have no default")
    try:
        operands = {parameter.name: _evaluated(parameter.annotation, function) for parameter in parameters}
    except (NameError, SyntaxError) as error:
        raise formula_error(f"an annotation of {name} cannot be read: {error}") from None
    try:
        return operands, _evaluated(signature.return_annotation, function)
    except (NameError, SyntaxError):
        # It may be for a type checker alone. A result that is no number is then refused as undeclared.
        return operands, None


class _Declaration(NamedTuple):
    name: str | None
    curve: Curve | MontgomeryCurve | None
    outputs: Outputs
    faults: tuple[str, ...]
    secrets: tuple[str, ...]
    trusted: tuple[str, ...]

    def entry_point(self, function: Function) -> EntryPoint:
        if isinstance(function, EntryPoint) or not callable(function):
            raise formula_error(f"entry_point takes a function, not {function!r:.40}; give a name as name=")
        name = self.name or getattr(function, "__name__", "program")
        annotations, returns = _annotations(name, function)
        operands = {
            operand: kind_of(operand, annotation, self.curve, trusted=operand in self.trusted)
            for operand, annotation in annotations.items()
        }
        for what, names in (("secret", self.secrets), ("trusted", self.trusted)):
            if strangers := [listed for listed in names if listed not in operands]:
                raise formula_error(f"the {what} {strangers[0]!r} is no operand of {name}")
        body = _Body(name, function, operands, self._results(returns), len(self.faults))
        secret = {key: kind for key, kind in operands.items() if key in self.secrets or _is_scalar(kind)}
        faults = (*dict.fromkeys(body.refusals), *self.faults)
        return EntryPoint(
            name, _slots(operands), _slots(body.results), faults, body, _slots(secret), self.curve
        )

    def _results(self, returns: object) -> dict[str, Kind]:
        names = _texts("outputs", self.outputs)
        if len(set(names)) < len(names):
            raise formula_error("two outputs have the same name")
        if isinstance(self.outputs, Mapping):
            return {name: kind_of(name, self.outputs[name], self.curve) for name in names}
        # Any other annotation, such as a tuple or `Outcome`, is about all that the function returns.
        is_kind = len(names) == 1 and (returns in CURVE_TYPES or typing.get_origin(returns) is Annotated)
        return {name: kind_of(name, returns if is_kind else Element, self.curve) for name in names}


def _slots(kinds: Mapping[str, Kind]) -> tuple[str, ...]:
    return tuple(slot for name, kind in kinds.items() for slot in kind.slots(name))


def _is_scalar(kind: Kind) -> bool:
    return _is_scalar(kind.item) if isinstance(kind, ListOf) else isinstance(kind, ScalarKind)


class _Body:
    """Reads and checks the operands, calls the user's function, and lays out what it returns."""

    def __init__(
        self, name: str, function: Function, operands: dict[str, Kind], results: dict[str, Kind], faults: int
    ) -> None:
        self.__wrapped__ = function  # where errors are laid that have no line of their own
        self._name, self._operands, self.results, self._faults = name, operands, results, faults
        is_many = sum(len(kind.complaints) for kind in operands.values()) > _MAX_NAMED_FAULTS
        self.refusals = []  # one for each complaint of each operand; equal ones share a fault bit
        for operand, kind in operands.items():
            subject = (
                "an operand" if is_many else f"an item of {operand}" if isinstance(kind, ListOf) else operand
            )
            self.refusals += (f"{subject} {complaint}" for complaint in kind.complaints)

    def __call__(self, words: Mapping[str, Word]) -> Outcome:
        arguments, refused = self._read(words)
        values, flags = self._parts(self.__wrapped__(*arguments))
        accepted = all_set(~flag for flag in refused)
        elements = [
            element
            for (name, kind), value in zip(self.results.items(), values, strict=True)
            for element in kind.write(name, value, accepted.field)
        ]
        # The function's own faults say nothing true of an operand that is refused.
        return Outcome(elements, refused + [flag & accepted for flag in flags])

    def _read(self, words: Mapping[str, Word]) -> tuple[list[object], list[Flag]]:
        arguments, flags = [], []
        for name, kind in self._operands.items():
            argument, faults = kind.read([words[slot] for slot in kind.slots(name)])
            arguments.append(argument)
            flags += faults
        shared: dict[str, list[Flag]] = {}
        for refusal, flag in zip(self.refusals, flags, strict=True):
            shared.setdefault(refusal, []).append(flag)
        return arguments, [functools.reduce(Flag.__or__, alike) for alike in shared.values()]

    def _parts(self, returned: object) -> tuple[list[object], list[Flag]]:
        if isinstance(returned, Outcome):
            values, flags = _listed(returned.values), _listed(returned.faults)
        elif [type(kind) for kind in self.results.values()] == [ListOf]:
            values, flags = [returned], []
        else:
            values, flags = _listed(returned), []
        if (len(values), len(flags)) != (len(self.results), self._faults):
            raise formula_error(
                f"{self._name} returns {len(values)} values and {len(flags)} faults, but its entry_point "
                f"names {len(self.results)} outputs and {self._faults} faults"
            )
        if not all(isinstance(flag, Flag) for flag in flags):
            raise formula_error(f"the faults of {self._name} must be flags, such as is_zero() gives")
        return values, typing.cast(list[Flag], flags)


def _listed(returned: object) -> list[object]:
    return list(returned) if isinstance(returned, Sequence) else [returned]

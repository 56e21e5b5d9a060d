"""Likely reasons why a point was refused. This only words a message: the core decides."""

from collections.abc import Sequence
from typing import Literal

from amaranth_pairing.errors import UsageError

from .catalog import CURVE_NAMES, get_curve
from .curve import Curve


def explain_point(
    curve: Curve, which: Literal["P", "Q"], coordinates: Sequence[int], *, first_half: str = "real"
) -> str | None:
    """Guess why a point is not on `curve`, for an error message: a clause such as "it lies on bn254n".

    It returns None if the point is on `curve`, or if neither another preset nor swapped Fp2 halves account
    for it. `which` is "P" for G1 or "Q" for G2. `first_half` names the half of an Fp2 element that the
    user's own encoding puts first.
    """
    if which not in ("P", "Q"):
        raise UsageError(f'a point is "P" or "Q", not {which!r}')
    number = 1 if which == "P" else 2
    # Zeros lie on every GMT8 curve, but they are far more likely meant as infinity.
    if curve.group(number).on_curve(coordinates) or not any(coordinates):
        return None

    def homes(point: Sequence[int]) -> str:
        if curve.group(number).on_curve(point):
            return curve.name
        return " and ".join(name for name in CURVE_NAMES if get_curve(name).group(number).on_curve(point))

    if names := homes(coordinates):
        return f"it lies on {names}"
    if which == "Q" and len(coordinates) % 2 == 0:
        swapped = [coordinates[n ^ 1] for n in range(len(coordinates))]
        if names := homes(swapped):
            return f"it lies on {names} with its Fp2 halves swapped; give the {first_half} half first"
    return None

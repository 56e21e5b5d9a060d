"""The Miller loop of the optimal ate pairing (Vercauteren, "Optimal Pairings")."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from amaranth_pairing.curves import Curve
from amaranth_pairing.curves.membership import miller_equation

from ..language.chains import recode
from ..language.coordinates import F, kept_or_one
from ..language.field import Flag
from ..language.routines import has_cheap_additions, is_compact, once, repeat, routine
from ..towers import toom
from ..towers.fp2 import TwistField
from ..towers.quartic import Quartic
from ..towers.sextic import Sextic
from ..towers.target import Target
from . import weighted
from .lines import Affine, CurvePoint, Line, Projective, TwistPoint, add, double, on_small_twist
from .weighted import Running, Weighted

# The function's value so far, up to a factor in a subfield, and the running multiple of Q.
# The value is a `Sextic` beside a `Projective` point, and a `Quartic` beside a `Weighted` one.
State = tuple[Target, Running[TwistField]]
# P, Q, and the flag that neither stands for infinity.
KeptPair = tuple[CurvePoint, TwistPoint, Flag]


def squared(f: Target) -> Target:
    """f^2, up to a factor in Fp."""
    if isinstance(f, Quartic):
        return f.scaled_square()
    return toom.square(f) if has_cheap_additions(f) else f.twice_square()


def _tangent(t: Running[F], p: CurvePoint, curve: Curve) -> tuple[Running[F], Line[F]]:
    if isinstance(t, Projective):
        return double(t, p, curve.small_twist.twist_3b)
    return weighted.double(t, p, curve.twist_a)


def chord(t: Running[F], q: Affine[F], p: CurvePoint) -> tuple[Running[F], Line[F]]:
    return add(t, q, p) if isinstance(t, Projective) else weighted.add(t, q, p)


def double_step(state: State, p: CurvePoint, curve: Curve) -> State:
    t, line = _tangent(state[1], p, curve)
    return line.times(squared(state[0]), curve.twist_type), t


def _add_step(state: State, p: CurvePoint, q: TwistPoint, curve: Curve) -> State:
    t, line = chord(state[1], q, p)
    return line.times(state[0], curve.twist_type), t


def double_and_add_step(state: State, p: CurvePoint, q: TwistPoint, curve: Curve) -> State:
    return _add_step(double_step(state, p, curve), p, q, curve)


add_routine = routine(_add_step)


def initial_state(q: TwistPoint, curve: Curve) -> State:
    one, zero = q.x.from_int(1), q.x.from_int(0)
    if curve.twist_degree == 4:
        return Quartic.from_coefficients([one] + [zero] * 3), Weighted(q.x, q.y, one)
    return Sextic.from_coefficients([one] + [zero] * 5), Projective(q.x, q.y, one)


def miller_state(p: CurvePoint, q: TwistPoint, curve: Curve, loop: Callable[..., State] = repeat) -> State:
    """A value whose final exponentiation is e(P, Q), and the last multiple of Q, on the small twist.

    `loop` stands for `repeat` in the runs of doublings, and may do other work beside them.
    """
    p, q = on_small_twist(p, curve), on_small_twist(q, curve)
    signed_q = {1: q, -1: TwistPoint(q.x, -q.y)}

    # A negative loop parameter starts from -Q, so nothing is left to correct after the loop.
    first, steps, last_shift = recode(curve.loop_parameter)
    state, compact = initial_state(signed_q[first], curve), is_compact(p)
    for index, (shift, digit) in enumerate(steps):
        if compact:  # each of the two steps is emitted once
            state = once(_add_step, repeat(shift, double_step, state, p, curve), p, signed_q[digit], curve)
            continue
        doublings = shift - 1
        # The very first step is inlined: with f = 1 and z = 1, most of it folds away.
        if index == 0 and doublings == 0:
            state = double_and_add_step(state, p, signed_q[digit], curve)
            continue
        if index == 0:
            state, doublings = double_step(state, p, curve), doublings - 1
        state = loop(doublings, double_step, state, p, curve)
        state = repeat(1, double_and_add_step, state, p, signed_q[digit], curve)
    state = loop(last_shift, double_step, state, p, curve)

    add_step = functools.partial(once, _add_step) if compact else add_routine
    for sign, power in miller_equation(curve).added:
        state = add_step(state, p, signed_q[sign].frobenius(power, curve), curve)
    return state


@routine
def miller(pair: KeptPair, curve: Curve) -> State:
    """`miller_state` as a routine. For a pair that is not kept the same instructions run, and give 1."""
    p, q, kept = pair
    f, end = miller_state(p, q, curve)
    return kept_or_one(f, kept), end


class _Place(NamedTuple):
    """Where one of several pairs has its lines evaluated. For a pair that is not `kept`, `p` is (0, 0)."""

    p: CurvePoint
    kept: Flag


# The one value that several pairs share, and the running multiple of each Q.
JointState = tuple[Target, tuple[Running[TwistField], ...]]
_Step = tuple[Running[TwistField], Line[TwistField]]


def _times_lines(f: Target, steps: list[_Step], places: tuple[_Place, ...], curve: Curve) -> JointState:
    for (_, line), (_, kept) in zip(steps, places, strict=True):
        # At (0, 0) only the constant term is left. As 1 it cannot vanish, and it lies in a subfield.
        f = replace(line, constant=kept_or_one(line.constant, kept)).times(f, curve.twist_type)
    return f, tuple(t for t, _ in steps)


def _joint_double_step(state: JointState, places: tuple[_Place, ...], curve: Curve) -> JointState:
    steps = [_tangent(t, place.p, curve) for t, place in zip(state[1], places, strict=True)]
    return _times_lines(squared(state[0]), steps, places, curve)


def _joint_add_step(
    state: JointState, places: tuple[_Place, ...], qs: tuple[TwistPoint, ...], curve: Curve
) -> JointState:
    steps = [chord(t, q, place.p) for t, q, place in zip(state[1], qs, places, strict=True)]
    return _times_lines(state[0], steps, places, curve)


@routine
def joint_miller_state(pairs: tuple[KeptPair, ...], curve: Curve) -> JointState:
    """`miller_state` for the product over several (P, Q, kept), with one squaring a step for all of them.

    A pair that is not kept adds nothing to the product, but its Q is multiplied all the same.
    """
    places = tuple(
        _Place(on_small_twist(CurvePoint(p.x.masked(kept), p.y.masked(kept)), curve), kept)
        for p, _, kept in pairs
    )
    qs = tuple(on_small_twist(q, curve) for _, q, _ in pairs)
    signed = {1: qs, -1: tuple(TwistPoint(q.x, -q.y) for q in qs)}
    first, steps, last_shift = recode(curve.loop_parameter)
    state = initial_state(qs[0], curve)[0], tuple(initial_state(q, curve)[1] for q in signed[first])
    for shift, digit in steps:
        state = repeat(shift, _joint_double_step, state, places, curve)
        state = repeat(1, _joint_add_step, state, places, signed[digit], curve)
    state = repeat(last_shift, _joint_double_step, state, places, curve)
    for sign, power in miller_equation(curve).added:
        images = tuple(q.frobenius(power, curve) for q in signed[sign])
        state = repeat(1, _joint_add_step, state, places, images, curve)
    return state

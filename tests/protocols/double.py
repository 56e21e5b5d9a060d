"""A BLS12-381 driver whose entry points arkworks computes, for tests that try many inputs.

It stands in for the core alone. tests/formulas holds the formulas to the same library.
"""

import functools
import itertools
from collections import Counter

from py_arkworks_bls12381 import GT, G1Point, G2Point, Scalar

from amaranth_pairing import InputError
from amaranth_pairing.cores import get_core
from amaranth_pairing.curves import get_curve
from amaranth_pairing.formulas.entries.kzg import TAU_G2
from amaranth_pairing.formulas.language.layout import limb_bits
from amaranth_pairing.formulas.language.program import Refusal
from amaranth_pairing.host import Result
from amaranth_pairing.host.operations import Operations

CURVE = get_curve("bls12-381")
POINTS = {1: G1Point, 2: G2Point}
_ONE = (1,) + (0,) * 11


def flat(point):
    data = point.to_xy_bytes_be()
    return tuple(int.from_bytes(data[n : n + 48]) for n in range(0, len(data), 48)) if any(data) else None


def _packed(numbers):
    return b"".join(number.to_bytes(48) for number in numbers)


def _group(name):
    return 2 if name[0] == "Q" else 1


def _affine(name, slots, subgroup=True):
    (*point, infinity), group = slots, _group(name)
    if infinity:
        return POINTS[group].identity()
    if max(point) >= CURVE.p:
        raise Refusal([f"{name} has a coordinate that is not below p"])
    if not CURVE.group(group).on_curve(point):
        raise Refusal([f"{name} is not on the curve"])
    return _member(name, POINTS[group].from_xy_bytes_unchecked_be(_packed(point)), subgroup)


def _compressed(name, slots, subgroup=True):
    (*x, larger, infinity), group = slots, _group(name)
    if infinity:
        return POINTS[group].identity()
    if max(x) >= CURVE.p:
        raise Refusal([f"{name} has a coordinate that is not below p"])
    data = bytearray(_packed(x[::-1]))
    data[0] |= 0xA0 if larger else 0x80
    try:
        point = POINTS[group].from_compressed_bytes_unchecked(bytes(data))
    except ValueError:
        raise Refusal([f"{name} is not on the curve: no point has this x"]) from None
    return _member(name, point, subgroup)


def _member(name, point, subgroup):
    if subgroup and not point.is_in_subgroup():
        raise Refusal([f"{name} is outside G{_group(name)}"])
    return point


def _trusted(name, slots, subgroup=True):
    """A core would compute nonsense from a bad point that it is told to trust."""
    try:
        return _affine(name, slots, subgroup)
    except InputError as error:
        raise AssertionError(f"a point was trusted, though {error}") from None


def _from_projective(slots, subgroup=True):
    """Our own results have z = 1, as the host's points do."""
    group = len(slots) // 3
    return _trusted("PQ"[group - 1], (*slots[:-group], not slots[-group]), subgroup)


def _projective(point):
    group = 1 if isinstance(point, G1Point) else 2
    zero, one = (0, 0)[:group], (1, 0)[:group]
    return zero + one + zero if flat(point) is None else flat(point) + one


def _slots(point):
    return (*flat(point), 0) if flat(point) else (0,) * (2 if isinstance(point, G1Point) else 4) + (1,)


def _mapped(numbers):
    data = _packed(numbers)
    return G1Point.map_from_fp_be(data) if len(numbers) == 1 else G2Point.map_from_fp2_be(data)


def _hashed(pieces):
    numbers = [(high << 256 | low) % CURVE.p for high, low in zip(pieces[::2], pieces[1::2], strict=True)]
    return _mapped(numbers[: len(numbers) // 2]) + _mapped(numbers[len(numbers) // 2 :])


def _scalar(number):
    return Scalar(number % CURVE.r)


def _sum_of_multiples(slots):
    points = (_from_projective(slots[n : n + 3]) for n in range(0, 12, 3))
    scalars = (_scalar(high << 128 | low) for high, low in zip(slots[12::2], slots[13::2], strict=True))
    return sum((point * k for point, k in zip(points, scalars, strict=True)), G1Point.identity())


@functools.cache
def _core():
    return get_core("balanced", "bls12-381")


class Double(Operations):
    """It counts the cycles of `balanced`, as if that had so many `lanes`. `jobs` are by entry point."""

    def __init__(self, lanes=1):
        super().__init__(_core())
        self.jobs, self.weights, self._lanes, self._cycles, self._values = Counter(), [], lanes, 0, []

    width = property(lambda self: self._lanes)
    cycles_spent = property(lambda self: self._cycles)

    def close(self):
        pass

    def _compute(self, entry, jobs):
        while batch := list(itertools.islice(jobs, self._lanes)):
            self._cycles += entry.cycles
            yield from [job if isinstance(job, InputError) else self._answer(entry, job) for job in batch]

    def _answer(self, entry, slots):
        self.jobs[entry.name] += 1
        try:
            return Result(
                dict(zip(entry.outputs, self._outputs(entry.name, slots), strict=True)), entry.cycles
            )
        except Refusal as refusal:
            return refusal

    def _outputs(self, name, slots):
        prefix, _, operation = name.partition("-")
        letter, half = "PQ"[prefix == "g2"], len(slots) // 2
        match prefix, operation:
            case _, "check" | "on-curve":
                _affine(letter, slots, subgroup=operation == "check")
                return ()
            case _, "decompress":
                return flat(_compressed(letter, (*slots, 0), subgroup=False))[len(slots) - 1 :]
            case _, "keys":
                return [flat(_compressed(f"f{n}", (slots[n], slots[4 + n], 0)))[1] for n in range(4)]
            case _, "add":
                return _projective(
                    _from_projective(slots[:half], False) + _from_projective(slots[half:], False)
                )
            case _, "multiply":
                size = 3 * int(prefix[1])
                k = sum(limb << n * limb_bits(CURVE.p) for n, limb in enumerate(slots[size:]))
                return _projective(_from_projective(slots[:size]) * _scalar(k))
            case _, "sum-multiples":
                return _projective(_sum_of_multiples(slots))
            case _, "affine":
                return _slots(_from_projective(slots, subgroup=False))
            case _, "hash":
                return _slots(_hashed(slots))
            case "weighted", "sum":
                return [
                    (f * slots[24] + g * slots[25]) % CURVE.p
                    for f, g in zip(slots[:12], slots[12:24], strict=True)
                ]
            case "product", _:
                return self._product(operation, slots)
            case "bls", _:
                P, Q, hashed = _compressed("P", slots[:3]), _compressed("Q", slots[3:7]), _hashed(slots[7:])
                in_g1, in_g2 = (
                    ([P, -G1Point()], [hashed, Q])
                    if operation == "verify"
                    else ([hashed, P], [Q, -G2Point()])
                )
                return [int(GT.pairing_check(in_g1, in_g2))]
            case "kzg", _:
                return self._opening(slots)
            case "groth16", _:
                return self._proof(operation, slots)
        raise AssertionError(f"the double has no {name}")

    def _partial(self, value):
        """arkworks has no Miller loop of its own, so a partial product is the number of a finished one."""
        self._values.append(value)
        return (len(self._values) - 1, 1, *_ONE[2:])

    def _value(self, slots):
        return GT.one() if tuple(slots) == _ONE else self._values[slots[0]]

    def _product(self, operation, slots):
        value = self._value(slots[-12:])
        if operation == "finish":
            return _ONE if value == GT.one() else self._partial(value)
        if operation == "join":
            return self._partial(value * self._value(slots[:12]))
        read = _trusted if operation.endswith("trusted") else _affine
        for n in range(0, len(slots) - 12, 8):
            value *= GT.pairing(read("P", slots[n : n + 3]), read("Q", slots[n + 3 : n + 8]))
        return self._partial(value)

    def _opening(self, slots):
        commitment, proof, (z, y) = _compressed("P", slots[:3]), _compressed("P2", slots[3:6]), slots[6:]
        if max(z, y) >= CURVE.r:
            raise Refusal([f"{'zy'[z < CURVE.r]} is not below r, the order of the groups"])
        tau = _trusted("Q", (*TAU_G2, 0))
        in_g1, in_g2 = [commitment - G1Point() * Scalar(y), -proof], [G2Point(), tau - G2Point() * Scalar(z)]
        return [int(GT.pairing_check(in_g1, in_g2))]

    def _proof(self, operation, slots):
        A, B, C = _affine("P", slots[:3]), _affine("Q", slots[3:8]), _affine("P2", slots[8:11])
        if operation == "weigh":
            self.weights.append(slots[11])
            weight = Scalar(slots[11])
            return *self._partial(GT.pairing(-A * weight, B)), *_projective(C * weight)
        delta, gamma = _trusted("Q2", slots[11:16]), _trusted("Q3", (*slots[16:20], 0))
        inputs = _sum_of_multiples(slots[32:])
        product = GT.multi_pairing([-A, inputs, C], [B, gamma, delta]) * self._value(slots[20:32])
        return int(product == GT.one()), *_slots(inputs)

"""G1, G2 and GT through the driver: every family on the integer model, and toy curves on each core's RTL."""

import functools
import itertools
import random

import py_arkworks_bls12381 as arkworks
import pytest
from py_ecc import optimized_bls12_381, optimized_bn128
from sympy import nthroot_mod

from amaranth_pairing import InputError, UsageError
from amaranth_pairing.cores import get_core
from amaranth_pairing.curves import get_curve
from amaranth_pairing.host import connect
from amaranth_pairing.host.jobs import from_words
from tests.formulas.affine import AffineGroup
from tests.host.groups import ModelDriver
from tests.known import SMALL_PARAMETERS, TOY_BLS24, TOY_CURVE, TOY_GMT8, known_cases

# G1 has points of order 2 and 3, and 8 divides p - 1.
EVEN_CURVE = "bls12:-0x137"
# Between them: limbs of 6 bits, a large twist constant, and even orders over Fp, Fp2 and Fp4.
CHOSEN = ["bn:-0x2", "bn:0x14", EVEN_CURVE, "bls24:0xa", TOY_GMT8]
CURVES = [
    *CHOSEN,
    *(
        pytest.param(name, marks=pytest.mark.slow)
        for name in (*SMALL_PARAMETERS, "bls12-377", "bls12-461", "bn254b", "bls24-318", "gmt8-544")
        if name not in CHOSEN
    ),
]
GROUPS = pytest.mark.parametrize("group", [1, 2])
TOP = 2**256 - 1


@pytest.fixture(scope="module", params=CURVES)
def model(request):
    return ModelDriver(get_curve(request.param))


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(
            (core, curve),
            id=f"{core}-{curve}",
            marks=[pytest.mark.verilator]
            + [pytest.mark.slow] * (curve != TOY_CURVE or core == "programmable")
            + [pytest.mark.large] * (core == "throughput"),
        )
        for core in ("balanced", "throughput", "lightweight", "programmable")
        for curve in (TOY_CURVE, EVEN_CURVE, TOY_BLS24, TOY_GMT8)
    ],
)
def rtl(request):
    with connect(get_core(*request.param)) as driver:
        yield driver


def field_power(curve, value, exponent):
    """By schoolbook products of polynomials in w."""
    tower, size, degree = curve.tower, curve.tower.degree, curve.twist_degree

    def times(f, g):
        terms = [tower.embed(0)] * (2 * degree)
        for (m, a), (n, b) in itertools.product(enumerate(f), enumerate(g)):
            terms[m + n] = tower.add(terms[m + n], tower.mul(a, b))
        return [tower.add(terms[n], tower.mul(terms[n + degree], tower.xi)) for n in range(degree)]

    base, result = [value[n : n + size] for n in range(0, len(value), size)], [tower.embed(1)]
    for bit in f"{exponent:b}":
        result = times(result, result)
        result = times(result, base) if bit == "1" else result
    return sum(result, ())


def check_sums(driver, curve, group):
    reference = AffineGroup(curve, group)
    p, q = itertools.islice(reference.points(), 2)
    small = [reference.of_order(prime) for prime in (2, 3) if reference.order % prime == 0]
    lists = [[], [None], [p], [p, q], [p, p], [p, reference.negate(p)], [None, p], [p, None], [None, None]]
    for t in small:
        lists += [[t, t], [t, None], [None, t], [p, t], [p, reference.add(p, t)], [t, t, t]]
    for points in [*lists, [p, q, None, q, *small, p]]:
        expected = functools.reduce(reference.add, points, None)
        assert driver.point_sum(group, points, trusted=True).value == expected


def check_multiples(driver, curve, group, scalars):
    reference = AffineGroup(curve, group)
    g, cycles = reference.generator, set()
    for point, scalar in [(None, 5), *((g, scalar) for scalar in scalars)]:
        result = driver.multiply(group, point, scalar)
        assert result.value == reference.times(scalar % curve.r, point)
        cycles.add(result.cycles)
    assert len(cycles) == 1


def check_multi_scalar(driver, curve, group):
    reference = AffineGroup(curve, group)
    points = [reference.times(n, reference.generator) for n in (3, 0, 7)]
    expected = reference.times((3 * TOP + 7 * 12) % curve.r, reference.generator)
    assert driver.multi_scalar(group, points, [TOP, 9, 12]).value == expected


def check_decompression(driver, curve, group):
    reference = AffineGroup(curve, group)
    size, g = reference.size, reference.generator
    for point in [g, *itertools.islice(reference.points(), 4)]:
        both = sorted([point, reference.negate(point)], key=lambda point: point[::-1])
        found = [
            driver.decompress(group, point[:size], larger, trusted=point != g) for larger in (False, True)
        ]
        assert [result.value for result in found] == both
    if reference.order % 2 == 0:
        t = reference.of_order(2)
        assert driver.decompress(group, t[:size], False, trusted=True).value == t
    with pytest.raises(InputError, match=r"is not on the curve: no point has this x$"):
        driver.decompress(group, next(x for x in reference.abscissas() if not reference.lift(x)), False)


def check_refusals(driver, curve, group):
    reference, letter = AffineGroup(curve, group), "PQ"[group - 1]
    g = reference.generator
    bad = {
        "has a coordinate that is not below p": (curve.p, *g[1:]),
        "is not on the curve": (*g[:-1], g[-1] ^ 1),
    }
    for cause, point in bad.items():
        with pytest.raises(InputError, match=f"^point 2: {letter} {cause}[^;]*$"):
            driver.point_sum(group, [g, point, None], trusted=True)
        with pytest.raises(InputError, match=f"^{letter} {cause}[^;]*$"):
            driver.multiply(group, point, 0, trusted=True)
    with pytest.raises(InputError, match=f"^{letter} has a coordinate that is not below p$"):
        driver.decompress(group, (curve.p, *g[1 : reference.size]), False)
    if reference.order != curve.r:
        outside = next(point for point in reference.points() if reference.times(curve.r, point))
        with pytest.raises(InputError, match=f"^point 1: {letter} is outside G{group}$"):
            driver.point_sum(group, [outside])
        with pytest.raises(InputError, match=f"^point 2: {letter} is outside G{group}$"):
            driver.multi_scalar(group, [g, outside], [1, 0])
        with pytest.raises(InputError, match=f"^{letter} is outside G{group}$"):
            driver.decompress(group, outside[: reference.size], True)


def check_powers(driver, curve, exponents):
    value = known_cases(curve.name)[0][2]
    results = [driver.gt_power(value, exponent) for exponent in exponents]
    assert [r.value for r in results] == [field_power(curve, value, e % curve.r) for e in exponents]
    assert len({result.cycles for result in results}) == 1


def check_gt_refusals(driver, curve):
    k, p, rng = curve.embedding_degree, curve.p, random.Random(1)
    unit = tuple(rng.randrange(p) for _ in range(k))
    order = p**4 + 1 if k == 8 else p ** (k // 3) - p ** (k // 6) + 1
    cyclotomic = field_power(curve, unit, (p**k - 1) // order)
    for value in ((0,) * k, (p - 1,) + (0,) * (k - 1), unit, cyclotomic):
        with pytest.raises(InputError, match=r"^the value is outside GT$"):
            driver.gt_power(value, 1)
    for trusted in (False, True):
        with pytest.raises(InputError, match=r"^the value has a coefficient that is not below p$"):
            driver.gt_power((*unit[1:], p), 1, trusted=trusted)
    one = (1,) + (0,) * (k - 1)
    assert driver.gt_power(one, 3).value == one


def edge_scalars(curve):
    return [0, 1, 2, curve.r - 1, curve.r, curve.r + 1, TOP, random.Random(curve.p).getrandbits(256)]


@GROUPS
def test_points_on_the_model(model, group):
    for check in (check_sums, check_decompression, check_refusals):
        check(model, model.curve, group)
    check_multiples(model, model.curve, group, [model.curve.r, TOP - 1])


def test_gt_on_the_model(model):
    check_powers(model, model.curve, [TOP - 1])
    check_gt_refusals(model, model.curve)


@GROUPS
def test_points_on_the_rtl(rtl, group):
    for check in (check_sums, check_multi_scalar, check_decompression, check_refusals):
        check(rtl, rtl.core.curve, group)
    check_multiples(rtl, rtl.core.curve, group, edge_scalars(rtl.core.curve))


def test_gt_on_the_rtl(rtl):
    check_powers(rtl, rtl.core.curve, edge_scalars(rtl.core.curve))
    check_gt_refusals(rtl, rtl.core.curve)


@pytest.mark.verilator
@pytest.mark.large
def test_terms_share_the_lanes():
    core = get_core("throughput", TOY_CURVE)
    reference, scalars = AffineGroup(core.curve, 1), range(core.info.lanes)
    with connect(core) as driver:
        result = driver.multi_scalar(1, [reference.generator] * len(scalars), scalars)
    assert result.value == reference.times(sum(scalars), reference.generator)
    cycles = {entry.name: entry.cycles for entry in core.info.entries}
    rounds = (len(scalars) - 1).bit_length()
    assert (
        result.cycles
        == cycles["g1-check"] + cycles["g1-multiply"] + rounds * cycles["g1-add"] + cycles["g1-affine"]
    )


@GROUPS
@pytest.mark.parametrize(
    ("name", "library"), [("bls12-381", optimized_bls12_381), ("bn254", optimized_bn128)]
)
def test_against_py_ecc(name, library, group):
    def flat(point):
        return tuple(int(n) for c in library.normalize(point) for n in getattr(c, "coeffs", [c]))

    generator, scalars = library.G1 if group == 1 else library.G2, [TOP, 2**255 + 2**252 + 6]
    points = [generator, library.multiply(generator, 0xC0FFEE)]
    expected = library.add(*map(library.multiply, points, scalars))
    assert ModelDriver(get_curve(name)).multi_scalar(group, map(flat, points), scalars).value == flat(
        expected
    )


@GROUPS
def test_decompression_follows_arkworks(group):
    curve, kind = get_curve("bls12-381"), arkworks.G1Point if group == 1 else arkworks.G2Point
    reference, signs = AffineGroup(curve, group), set()
    for scalar in range(1, 6):
        data = bytes((kind() * arkworks.Scalar(scalar)).to_compressed_bytes())
        x = [int.from_bytes(data[n : n + 48]) % 2**381 for n in range(0, len(data), 48)][::-1]
        signs.add(larger := bool(data[0] & 0x20))
        assert ModelDriver(curve).decompress(group, x, larger).value == reference.times(
            scalar, reference.generator
        )
    assert signs == {False, True}


def test_the_real_half_decides_where_the_other_is_zero():
    curve = get_curve("bn:-0x2")
    reference, driver = AffineGroup(curve, 2), ModelDriver(curve)
    for point in itertools.islice((point for point in reference.points() if point[3] == 0), 3):
        assert driver.decompress(2, point[:2], point[2] > curve.p // 2, trusted=True).value == point


@pytest.mark.parametrize("name", ["bls12:0x4", TOY_CURVE])
def test_the_two_roots_that_lie_next_to_each_other(name):
    """p is 7 and 3 modulo 8, so the square root comes out as each of the two once."""
    curve = get_curve(name)
    p, driver = curve.p, ModelDriver(curve)
    x = int(nthroot_mod(((p // 2) ** 2 - curve.b) % p, 3, p))
    roots = [driver.decompress(1, (x,), larger, trusted=True).value for larger in (False, True)]
    assert roots == [(x, p // 2), (x, p // 2 + 1)]


def test_a_trusted_point_of_even_order_gives_no_wrong_answer():
    curve = get_curve(EVEN_CURVE)
    with pytest.raises(
        InputError, match=r"^the result is no point, so a trusted point is outside its group$"
    ):
        ModelDriver(curve).multiply(1, AffineGroup(curve, 1).of_order(2), 3, trusted=True)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d, g: d.multiply(1, g, -12345), "the scalar is negative"),
        (lambda d, g: d.multiply(1, g, 2**256), "the scalar has more than 256 bits"),
        (lambda d, g: d.multiply(1, g, 2**9999), "the scalar has more than 256 bits"),
        (lambda d, g: d.multiply(1, g, "12345"), "the scalar must be an integer, not str"),
        (lambda d, g: d.multiply(2, g, 1), "Q must be 4 numbers (x0, x1, y0, y1), not 2"),
        (lambda d, g: d.multiply(1, (-1, 2), 1), "P.x is negative"),
        (lambda d, g: d.multi_scalar(1, [g, g], [1, 2**256]), "point 2: the scalar has more than 256 bits"),
        (lambda d, g: d.multi_scalar(1, [g, g], [1]), "each point needs one scalar, but there are 2 and 1"),
        (lambda d, g: d.multi_scalar(1, [g], 1), "scalars must be a list, not int"),
        (lambda d, g: d.point_sum(1, g), "point 1: P must be a sequence of numbers or None, not int"),
        (lambda d, g: d.decompress(1, 5, True), "x must be a sequence of numbers, not int"),
        (lambda d, g: d.decompress(1, g, True), "x must be 1 number, not 2"),
        (lambda d, g: d.gt_power(g, 1), "the value must be 12 numbers, not 2"),
        (lambda d, g: d.gt_power((1,) + (0,) * 11, 2**256), "the scalar has more than 256 bits"),
    ],
)
def test_malformed_input(call, message):
    curve = get_curve(TOY_CURVE)
    with pytest.raises(InputError) as refusal:
        call(ModelDriver(curve), curve.g1)
    assert str(refusal.value) == message


def test_there_are_two_groups():
    with pytest.raises(UsageError, match=r"the groups are 1 and 2, not 3"):
        ModelDriver(get_curve(TOY_CURVE)).point_sum(3, [])


def test_swapped_halves_are_pointed_out():
    curve = get_curve("bn254")
    x0, x1, y0, y1 = curve.g2
    with pytest.raises(InputError, match=r"Q is not on the curve .*halves swapped"):
        ModelDriver(curve).point_sum(2, [(x1, x0, y1, y0)])


def test_the_core_keeps_nothing_of_a_multiplication_or_a_power(rtl):
    curve, info = rtl.core.curve, rtl.core.info

    def slots():
        hardware = rtl._hardware
        hardware.transfer(hardware.selecting(0, 0))
        return set(map(from_words, hardware.transfer([hardware.reading(slot) for slot in range(info.slots)])))

    rtl.point_sum(1, [curve.g1])
    assert slots() != {0}
    rtl.multiply(1, curve.g1, 0xC0FFEE)
    assert slots() == {0}
    rtl.gt_power((1,) + (0,) * (curve.embedding_degree - 1), 0xC0FFEE, trusted=True)
    assert slots() == {0}
    with pytest.raises(InputError, match="the scalar has more than"):
        rtl.multiply(1, curve.g1, 1 << 700)
    assert slots() == {0}

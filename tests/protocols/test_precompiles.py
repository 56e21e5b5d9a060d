"""The EIPs' own rules, on the RTL."""

import hashlib
from types import SimpleNamespace

import pytest

from amaranth_pairing import InputError, UsageError
from amaranth_pairing.curves import Curve, get_curve
from amaranth_pairing.protocols import precompile
from tests.protocols.double import POINTS, flat
from tests.protocols.samples import LIBRARIES, compressed, eip, multiple, outsider

BN, BLS = LIBRARIES
PAIRING = {BN: "bn254-pairing", BLS: "bls12-pairing"}
either_curve = pytest.mark.parametrize("curve", LIBRARIES)


@pytest.fixture
def call(balanced):
    return lambda name, *parts: precompile(balanced(BN if "bn" in name else BLS), name, b"".join(parts)).value


def g1(curve, k):
    return eip(curve, 1, multiple(curve, 1, k))


def g2(curve, k):
    return eip(curve, 2, multiple(curve, 2, k))


def word(number):
    return number.to_bytes(32)


def test_eip_196_pads_and_cuts_its_input(call):
    assert call("bn254-add", g1(BN, 2), g1(BN, 3), b"surplus") == g1(BN, 5)
    assert call("bn254-add", g1(BN, 2)) == g1(BN, 2)
    assert call("bn254-add") == bytes(64)
    assert call("bn254-mul", g1(BN, 1), b"\xff") == g1(BN, 0xFF << 248)
    assert call("bn254-mul", g1(BN, 2), word(3), b"surplus") == g1(BN, 6)


@pytest.mark.parametrize(("group", "point"), [(1, g1), (2, g2)])
def test_eip_2537_sums(call, group, point):
    assert call(f"bls12-g{group}-add", point(BLS, 2), point(BLS, -2)) == bytes(128 * group)
    total = call(f"bls12-g{group}-msm", point(BLS, 1), word(2**256 - 1), point(BLS, 2), word(3))
    assert total == point(BLS, 2**256 + 5)


@pytest.mark.parametrize("group", [1, 2])
def test_only_addition_takes_a_point_outside_the_subgroup(call, group):
    point = eip(BLS, group, outsider(BLS, group))
    assert call(f"bls12-g{group}-add", point, bytes(128 * group)) == point
    with pytest.raises(InputError, match=f"outside G{group}"):
        call(f"bls12-g{group}-msm", point, word(0))


@either_curve
def test_infinity_skips_only_its_own_pair(call, curve):
    skipped, real = g1(curve, 0) + g2(curve, 1), g1(curve, 6) + g2(curve, 1)
    assert call(PAIRING[curve], skipped, real) == word(0)
    assert call(PAIRING[curve], real, skipped, g1(curve, -2), g2(curve, 3)) == word(1)


def test_five_terms_share_their_doublings(balanced):
    driver, scalars = balanced(BLS), [2**256 - 1, 0, 2**128, 7, 6]
    terms = b"".join(g1(BLS, n) + word(k) for n, k in enumerate(scalars[::-1]))
    total = precompile(driver, "bls12-g1-msm", terms)
    assert total.value == g1(BLS, sum(n * k for n, k in enumerate(scalars[::-1])))
    assert total.cycles < 5 * sum(
        driver.core.info.entry(f"g1-{name}").cycles for name in ("check", "multiply")
    )


@pytest.mark.parametrize(("name", "numbers"), [("fp-to-g1", [5]), ("fp2-to-g2", [5, 7])])
def test_the_maps(call, name, numbers):
    group, data = len(numbers), b"".join(number.to_bytes(48) for number in numbers)
    theirs = POINTS[1].map_from_fp_be(data) if group == 1 else POINTS[2].map_from_fp2_be(data)
    assert call(f"bls12-map-{name}", *(n.to_bytes(64) for n in numbers)) == eip(BLS, group, flat(theirs))
    with pytest.raises(InputError, match="not below p"):
        call(f"bls12-map-{name}", get_curve(BLS).p.to_bytes(64) * group)


def test_point_evaluation(double):
    def call(y, version=b"\1"):
        versioned_hash = version + hashlib.sha256(compressed(1, 9)).digest()[1:]
        data = versioned_hash + word(3) + word(y) + compressed(1, 9) + compressed(1, 0)
        return precompile(double, "point-evaluation", data).value

    assert call(9) == word(4096) + word(LIBRARIES[BLS].curve_order)
    with pytest.raises(InputError, match="the proof does not hold"):
        call(8)
    with pytest.raises(InputError, match="the versioned hash"):
        call(9, version=b"\2")


def test_empty_input(call):
    assert call("bn254-pairing") == word(1)
    for name in ("bls12-pairing", "bls12-g1-msm", "bls12-g2-add"):
        with pytest.raises(InputError, match="is empty"):
            call(name)


@pytest.mark.parametrize(("curve", "group"), [(BN, 2), (BLS, 1), (BLS, 2)])
def test_a_point_beside_infinity_is_still_validated(call, curve, group):
    pair = [eip(curve, n, outsider(curve, n) if n == group else None) for n in (1, 2)]
    with pytest.raises(InputError, match=f"^pair 1: {'PQ'[group - 1]} is outside G{group}"):
        call(PAIRING[curve], *pair)


@either_curve
def test_coordinates_are_not_reduced(call, curve):
    (x, y), p = multiple(curve, 1, 1), get_curve(curve).p
    for point in ((x + p, y), (p, 0)):
        with pytest.raises(InputError, match="not below p"):
            call("bn254-add" if curve == BN else "bls12-g1-add", eip(curve, 1, point), g1(curve, 1))


@pytest.mark.parametrize(("curve", "half"), [(BN, "imaginary"), (BLS, "real")])
def test_swapped_halves_get_the_advice_of_their_eip(call, curve, half):
    x0, x1, y0, y1 = multiple(curve, 2, 1)
    with pytest.raises(InputError, match=f"halves swapped; give the {half} half first"):
        call(PAIRING[curve], g1(curve, 1), eip(curve, 2, (x1, x0, y1, y0)))


def test_a_point_of_another_bn254(call):
    with pytest.raises(InputError, match="lies on bn254n"):
        call("bn254-mul", eip(BN, 1, get_curve("bn254n").g1), word(2))


@pytest.mark.parametrize(
    ("name", "data", "reason"),
    [
        ("bn254-pairing", bytes(191), "multiple of 192 bytes, the size of a pair, not 191"),
        ("bls12-g1-add", bytes(257), "must be 256 bytes, not 257"),
        ("bls12-g2-msm", bytes(289), "multiple of 288 bytes"),
        ("bls12-g1-add", bytes(143) + b"\1" + bytes(112), "^point 2 has a coordinate whose top 16 bytes"),
    ],
    ids=range(4),
)
def test_malformed_input(call, name, data, reason):
    with pytest.raises(InputError, match=reason):
        call(name, data)


def test_wrong_usage(double):
    with pytest.raises(UsageError, match="the known ones are bn254-add, "):
        precompile(double, "ecadd", b"")
    with pytest.raises(UsageError, match="bn254-add needs a core for bn254, and this one is for bls12-381"):
        precompile(double, "bn254-add", b"")


@pytest.mark.parametrize("terms", [1, 2])
def test_no_point_of_a_multi_scalar_product_is_trusted(double, terms):
    with pytest.raises(InputError, match="outside G1"):
        precompile(double, "bls12-g1-msm", (eip(BLS, 1, outsider(BLS, 1)) + word(1)) * terms)


def test_a_core_for_another_curve_of_the_same_seed_is_refused(double):
    seed, b = get_curve(BLS).seed, get_curve(BLS).b
    double.core = SimpleNamespace(curve=Curve.from_seed("BLS12", seed, name="isomorphic", b=b * 2**6))
    with pytest.raises(UsageError, match="needs a core for bls12-381, and this one is for isomorphic"):
        precompile(double, "bls12-g1-add", bytes(256))

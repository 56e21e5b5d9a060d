"""The integer model of the entry points that hash and verify, against py_ecc and arkworks.

They run in each of their forms: the usual one, that for little room, and that for too little.
"""

import functools
import hashlib
import itertools

import pytest
from py_arkworks_bls12381 import GT, G1Point, G2Point, Scalar
from py_ecc import optimized_bls12_381 as ecc
from py_ecc.bls import hash_to_curve as rfc
from py_ecc.bls.hash import expand_message_xmd
from py_ecc.bls.point_compression import modular_squareroot_in_FQ2

from amaranth_pairing.compiler import run_model
from amaranth_pairing.cores import get_core
from amaranth_pairing.curves import get_curve
from amaranth_pairing.curves.hashing import swu_map
from amaranth_pairing.curves.membership import eigenvalue
from amaranth_pairing.formulas import select_entry_points
from amaranth_pairing.formulas.entries import kzg, signatures
from amaranth_pairing.formulas.entries.signatures import KEY_AT_INFINITY
from amaranth_pairing.formulas.groups.joint_scalars import split_scalars
from amaranth_pairing.formulas.language.field import IntegerField
from amaranth_pairing.formulas.language.routines import field_of
from amaranth_pairing.formulas.pairings import miller
from amaranth_pairing.formulas.pairings.lines import Line

CURVE = get_curve("bls12-381")
P, R = ecc.field_modulus, ecc.curve_order
TAG, SECRET, TAU = b"a tag for these tests", 0x1234567 << 200, 0x7654321 << 190
GROUPS = {1: G1Point, 2: G2Point}


def slow(*values, **options):
    return pytest.param(*values, marks=pytest.mark.slow, **options)


@pytest.fixture(autouse=True, params=["usual", "compact", slow("cramped")])
def form(request, monkeypatch):
    monkeypatch.setattr(IntegerField, "compact", request.param != "usual")
    monkeypatch.setattr(IntegerField, "cramped", request.param == "cramped")


def in_forms(*forms):
    return pytest.mark.parametrize("form", forms, indirect=True)


@pytest.fixture
def every_equation_holds(monkeypatch):
    """No fault depends on the pairing's value or on the scalars' multiples, which take the longest."""
    monkeypatch.setattr(miller, "squared", lambda f: f)
    monkeypatch.setattr(Line, "times", lambda line, f, twist_type: f)
    monkeypatch.setattr(kzg, "joint_multiple", lambda points, halves, law: points[0])
    for module in (kzg, signatures):
        monkeypatch.setattr(module, "verdict", lambda f, curve: field_of(f).constant(1))


def run(name, *operands):
    """The outputs, and the faults that were raised."""
    [entry] = select_entry_points(CURVE, [name])
    values, bits = entry.evaluate(P, operands)
    return values, [fault for n, fault in enumerate(entry.faults) if bits >> n & 1]


def multiple(group, k):
    return GROUPS[group]() * Scalar(k % R)


def compressed(point):
    """An arkworks point as operands: x, "larger" and "infinity"."""
    data = bytes(point.to_compressed_bytes())
    x = [int.from_bytes(data[at : at + 48]) % (1 << 381) for at in range(0, len(data), 48)]
    return [*reversed(x), data[0] >> 5 & 1, data[0] >> 6 & 1]


def numbers(point):
    """A py_ecc point as outputs: x, y and "infinity"."""
    parts = [int(n) for c in ecc.normalize(point) for n in getattr(c, "coeffs", [c])]
    return [0] * len(parts) + [1] if ecc.is_inf(point) else [*parts, 0]


def pieces(group, message):
    data = expand_message_xmd(message, TAG, 128 * group, hashlib.sha256)
    return [int.from_bytes(data[at : at + 32]) for at in range(0, len(data), 32)]


def hashed(group, message):
    return GROUPS[group].hash_to_curve(message, TAG)


def on_curve(group, u):
    return rfc.map_to_curve_G1(ecc.FQ(*u)) if group == 1 else rfc.map_to_curve_G2(ecc.FQ2(u))


@functools.cache
def mapped(u):
    return cleared(len(u), on_curve(len(u), u))


def cleared(group, point):
    return numbers(rfc.clear_cofactor_G1(point) if group == 1 else rfc.clear_cofactor_G2(point))


def root(x):
    """Modulo p, or None."""
    y = pow(x, (P + 1) // 4, P)
    return y if (y * y - x) % P == 0 else None


@functools.cache
def small_order_x(group):
    """That of a point of order 11 on the curve, or 13 on the twist."""
    order, size = (11, CURVE.g1_cofactor * R) if group == 1 else (13, CURVE.g2_cofactor * R)
    point = ecc.multiply(on_curve(group, (7, 8)[:group]), size // order**2)
    assert not ecc.is_inf(point) and ecc.is_inf(ecc.multiply(point, order))
    return numbers(point)[:group]


@functools.cache
def bad_xs(group):
    """Refused xs with the words of their faults. The first three have one fault each."""
    too_large, off_curve = "has a coordinate that is not below p", "is not on the curve: no point has this x"
    outside = f"is outside G{group}"
    if group == 1:
        assert root(1 + 4) is None
        one_more = [0], outside  # of order 3
    else:
        assert modular_squareroot_in_FQ2(ecc.b2 + ecc.FQ2([1, 0])) is None
        one_more = [2, P], too_large
    return [
        ([P, 1][:group], too_large),
        ([1, 0][:group], off_curve),
        (small_order_x(group), outside),
        (numbers(on_curve(group, (7, 8)[:group]))[:group], outside),
        one_more,
    ]


def into_the_kernel():
    """An element that the map sends to the kernel of G1's isogeny. The x is -b/a (1 + 1/(s^2 + s))."""
    (a,), (b,), (z,), poles, _ = swu_map(1)
    for pole in poles:
        both = pow(-pole.x[0] * a * pow(b, -1, P) - 1, -1, P)
        if (gap := root(1 + 4 * both)) is not None:
            for shift in (gap - 1, -gap - 1):
                if (u := root(shift * pow(2 * z, -1, P))) is not None:
                    return u
    raise AssertionError("the first candidate never lies in the kernel")


@pytest.mark.parametrize("group", [1, 2])
def test_hashing(group):
    for message in (b"", b"abc"):
        data = bytes(hashed(group, message).to_xy_bytes_be())
        expected = [int.from_bytes(data[at : at + 48]) for at in range(0, len(data), 48)]
        assert run(f"g{group}-hash", *pieces(group, message)) == ([*expected, 0], [])


@pytest.mark.parametrize("group", [1, 2])
def test_the_two_elements_of_a_hash_may_be_equal_or_opposite(group):
    u, largest = (3, 4)[:group], (1 << 256) - 1

    def split(*elements):
        return [piece for n in elements for piece in divmod(n % P, 1 << 256)]

    assert run(f"g{group}-hash", *split(*u, *(-n for n in u))) == ([0] * 2 * group + [1], [])
    twice = ecc.double(on_curve(group, [((1 << 512) - 1) % P] * group))
    assert run(f"g{group}-hash", *[largest] * 4 * group) == (cleared(group, twice), [])


def test_the_maps():
    # Both 0 and the root of -1/z make the map's denominator 0. A first coefficient of 0 passes the sign on.
    in_fp = [(0,), (1,), (2,), (P - 1,), (root(-pow(11, -1, P)),)]
    for u in [*in_fp, (0, 0), (0, 1), (0, 2), (1, 0), (2, 1), (P - 1, P - 1)]:
        assert run(f"g{len(u)}-map", *u) == (mapped(u), []), u


def test_the_kernel_of_the_isogeny_is_mapped_to_infinity():
    assert ecc.is_inf(on_curve(1, [u := into_the_kernel()]))
    assert run("g1-map", u) == ([0, 0, 1], [])


@pytest.mark.parametrize("u", [(P,), (P, 0), (0, P)])
def test_a_map_refuses_a_number_that_is_not_below_p(u):
    fault = "the field element has a number that is not below p"
    assert run(f"g{len(u)}-map", *u) == ([0] * (2 * len(u) + 1), [fault])


def test_keys():
    scalars = (1, R - 1, SECRET, 2)
    xs, signs, _ = zip(*(compressed(multiple(1, k)) for k in scalars), strict=True)
    assert run("g1-keys", *xs, *signs) == ([numbers(ecc.multiply(ecc.G1, k))[1] for k in scalars], [])


def test_each_fault_of_each_key():
    # Every lane meets the first three, which are one of each fault.
    cases = [*itertools.product(range(4), bad_xs(1)[:3]), *enumerate(bad_xs(1)[3:])]
    for lane, ((x,), fault) in cases:
        xs = [x if n == lane else CURVE.g1[0] for n in range(4)]
        assert run("g1-keys", *xs, 0, 1, 0, 1) == ([0] * 4, [f"f{lane} {fault}"])


def signed(group, secret=SECRET, message=b"m"):
    """P and Q, for a signature in this group."""
    points = {group: hashed(group, message) * Scalar(secret), 3 - group: multiple(3 - group, secret)}
    return {"P": compressed(points[1]), "Q": compressed(points[2])}


def verify(group, points, uniform=None):
    name = "bls-verify" if group == 2 else "bls-g1-verify"
    return run(name, *points["P"], *points["Q"], *uniform or pieces(group, b"m"))


@pytest.mark.parametrize("group", [1, 2])
def test_signatures(group):
    assert verify(group, signed(group)) == ([1], [])
    assert verify(group, signed(group, message=b"other")) == ([0], [])


@pytest.mark.slow
@pytest.mark.parametrize("group", [1, 2])
def test_the_sign_of_each_point_counts(group):
    assert verify(group, signed(group, R - 1)) == ([1], [])
    for name in "PQ":
        negated = signed(group)
        negated[name][-2] ^= 1
        assert verify(group, negated) == ([0], [])


@pytest.mark.parametrize("group", [1, 2])
@pytest.mark.parametrize(
    ("hash_is_infinity", "signature_is_infinity"), [(True, True), slow(False, True), slow(True, False)]
)
def test_infinity_is_the_signature_of_infinity_alone(group, hash_is_infinity, signature_is_infinity):
    signature = "P" if group == 1 else "Q"
    points = signed(group) | {signature: signed(group, 0 if signature_is_infinity else SECRET)[signature]}
    opposite_elements = [0, 1] * group + [*divmod(P - 1, 1 << 256)] * group
    valid = hash_is_infinity and signature_is_infinity
    assert verify(group, points, hash_is_infinity and opposite_elements) == ([valid], [])


@pytest.mark.usefixtures("every_equation_holds")
@pytest.mark.parametrize("group", [1, 2])
def test_a_key_at_infinity_is_refused(group):
    assert verify(group, signed(group, 0)) == ([0], [KEY_AT_INFINITY])


@pytest.mark.usefixtures("every_equation_holds")
@pytest.mark.parametrize("group", [1, 2])
@pytest.mark.parametrize(("name", "its_group"), [("P", 1), ("Q", 2)])
@pytest.mark.parametrize("cases", [pytest.param(slice(3), id="each"), slow(slice(3, None), id="more")])
def test_the_faults_of_a_signature(group, name, its_group, cases):
    for x, fault in bad_xs(its_group)[cases]:
        assert verify(group, signed(group) | {name: [*x, 0, 0]}) == ([0], [f"{name} {fault}"])


@in_forms("cramped")
def test_the_shortest_form_verifies_a_signature():
    assert verify(2, signed(2)) == ([1], [])


@pytest.mark.slow
@in_forms("usual")  # the compiler chooses its own
def test_the_shortest_microcode_verifies_a_signature():
    program = get_core("lightweight", CURVE, "ice40", multiplier="word-serial", entries="bls").program
    operands = [*signed(2)["P"], *signed(2)["Q"], *pieces(2, b"m")]
    result = run_model(program, "bls-verify", dict(zip(program.entries[0].inputs, operands, strict=True)))
    assert result.outputs == {"valid": 1}


@in_forms("usual")
def test_scalars_are_split_exactly():
    field, divisor = IntegerField(P), eigenvalue(CURVE)
    # A quotient's digit changes at each of these multiples.
    edges = [
        (digit * divisor << shift) - less for digit in (1, 2) for shift in (0, 1, 126) for less in (0, 1)
    ]
    for k in (0, 1, R - 1, SECRET, 3 * divisor, 3 * divisor - 1, *edges):
        rest, quotient = map(int, split_scalars([field.constant(k)], divisor))
        assert (quotient, rest) == divmod(k, divisor)


@pytest.fixture
def known_tau(monkeypatch):
    """Nobody knows mainnet's, so nobody can open a commitment that has not come from a polynomial."""
    monkeypatch.setattr(kzg, "TAU_G2", numbers(ecc.multiply(ecc.G2, TAU))[:4])


@pytest.mark.usefixtures("known_tau")
@pytest.mark.parametrize(
    ("z", "y", "quotient", "error"),
    [
        pytest.param(R - 1, R // 3, 5, 0, id="largest z"),
        pytest.param(0, R - 1, R - 1, 0, id="largest y"),
        pytest.param(9, 0, 0, 0, id="both at infinity"),
        pytest.param(SECRET, 7, 5, 1, id="wrong"),
        slow(0, 0, 1, 0, id="zeros"),
        slow(9, 5, 0, 0, id="proof at infinity"),
        slow(9, 5, 0, 1, id="wrong with a proof at infinity"),
        slow(3, (3 - TAU) % R, 1, 0, id="commitment at infinity"),
    ],
)
def test_openings(z, y, quotient, error):
    commitment, proof = multiple(1, quotient * (TAU - z) + y + error), multiple(1, quotient)
    valid = GT.pairing(commitment - multiple(1, y), G2Point()) == GT.pairing(proof, multiple(2, TAU - z))
    assert valid == (not error)
    assert run("kzg-verify", *compressed(commitment), *compressed(proof), z, y) == ([valid], [])


@pytest.mark.usefixtures("every_equation_holds")
def test_each_fault_of_an_opening():
    good = compressed(G1Point())
    for x, fault in bad_xs(1)[:3]:
        assert run("kzg-verify", *x, 0, 0, *good, 1, 1) == ([0], [f"P {fault}"])
        assert run("kzg-verify", *good, *x, 0, 0, 1, 1) == ([0], [f"P2 {fault}"])
    fault = "is not below r, the order of the groups"
    for large in (R, P):
        assert run("kzg-verify", *good, *good, large, 1) == ([0], [f"z {fault}"])
        assert run("kzg-verify", *good, *good, 1, large) == ([0], [f"y {fault}"])

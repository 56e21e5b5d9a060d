"""Compressed points, and the points and pairing values of other libraries."""

import sys

import pytest
from py_arkworks_bls12381 import GT, Scalar
from py_ecc import bn128

from amaranth_pairing import InputError, ToolError
from amaranth_pairing.protocols import Arkworks, PyEcc, compress, decompress
from tests.known import known_cases
from tests.protocols.double import POINTS
from tests.protocols.samples import (
    LIBRARIES,
    P,
    compressed,
    compressed_outsider,
    infinity,
    multiple,
    outsider,
)

BLS = "bls12-381"
Q = compressed(2, 7)


@pytest.mark.parametrize("group", [1, 2])
@pytest.mark.parametrize("k", [0, 7, -7])
def test_compressed_points(balanced, group, k):
    assert compress(group, multiple(BLS, group, k)) == compressed(group, k)
    assert decompress(balanced(BLS), group, compressed(group, k)).value == multiple(BLS, group, k)


@pytest.mark.parametrize(
    ("y", "flags"), [((P - 1, 1), 0x80), ((1, P - 1), 0xA0), ((P // 2, 0), 0x80), ((P // 2 + 1, 0), 0xA0)]
)
def test_the_real_half_gives_the_sign_only_if_the_other_is_zero(y, flags, monkeypatch):
    monkeypatch.setattr("amaranth_pairing.curves.groups.Group.on_curve", lambda *_: True)  # any y will do
    assert compress(2, (1, 1, *y))[0] == flags


def with_flags(flags, data):
    return bytes([data[0] & 0x1F | flags]) + data[1:]


def plus_p(data):
    return (int.from_bytes(data) + P).to_bytes(len(data))


@pytest.mark.parametrize(
    ("group", "data", "reason"),
    [
        (1, with_flags(0x00, compressed(1, 7)), "compression flag"),
        (1, with_flags(0x40, bytes(48)), "compression flag"),
        (1, with_flags(0xE0, bytes(48)), "infinity flag"),
        (1, with_flags(0xC0, compressed(1, 7)), "infinity flag"),
        (2, infinity(2)[:-1] + b"\1", "infinity flag"),
        (1, with_flags(0x80, P.to_bytes(48)), "not below p"),
        (2, plus_p(Q), "not below p"),
        (2, Q[:48] + with_flags(0x80, Q[48:]), "not below p"),
        (1, with_flags(0x80, (1).to_bytes(48)), "curve"),
        (1, with_flags(0x80, bytes(48)), "outside G1"),
        (1, compressed_outsider(1), "outside G1"),
        (2, compressed_outsider(2), "outside G2$"),
        (2, Q[48:] + Q[:48], "halves swapped; give the imaginary half first"),
        (
            2,
            with_flags(0x80, Q[48:]) + with_flags(0, Q[:48]),
            "halves swapped; give the imaginary half first",
        ),
        (1, b"", "must be 48 bytes, not 0"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_bytes_that_are_no_point(balanced, group, data, reason):
    with pytest.raises(InputError, match=f"^the point.*{reason}"):
        decompress(balanced(BLS), group, data)


@pytest.mark.parametrize("point", [(P, 1), (1, -1), (1, 2, 3), (1.0, 2)])
def test_numbers_that_are_no_point_are_not_encoded(double, point):
    for convert in (compress, PyEcc(double).export_point, Arkworks(double).export_point):
        with pytest.raises(InputError, match="a point of G1"):
            convert(1, point)


@pytest.mark.parametrize("curve", LIBRARIES)
def test_py_ecc(balanced, curve):
    library, convert = LIBRARIES[curve], PyEcc(balanced(curve))
    for group, generator, zero in ((1, library.G1, library.Z1), (2, library.G2, library.Z2)):
        for theirs, ours in ((library.multiply(generator, 7), multiple(curve, group, 7)), (zero, None)):
            assert convert.import_point(theirs) == ours
            assert library.eq(convert.export_point(group, ours), theirs)
    p, q, ours = known_cases(curve)[1]
    theirs = library.pairing(convert.export_point(2, q), convert.export_point(1, p))
    assert convert.export_gt(ours).value == theirs
    assert convert.import_gt(theirs).value == ours


def test_py_ecc_points_are_of_one_curve(balanced, double):
    assert PyEcc(balanced("bn254")).import_point(bn128.G2) == multiple("bn254", 2, 1)
    with pytest.raises(InputError, match="element of bls12-381, not bn128_FQ"):
        PyEcc(double).import_point(bn128.G1)


def test_py_ecc_may_be_missing(double, monkeypatch):
    monkeypatch.setitem(sys.modules, "py_ecc.optimized_bls12_381", None)
    with pytest.raises(ToolError, match="pip install py_ecc"):
        PyEcc(double)


def test_arkworks_may_be_missing(double, monkeypatch):
    monkeypatch.setitem(sys.modules, "py_arkworks_bls12381", None)
    with pytest.raises(ToolError, match="py_arkworks_bls12381 is not installed"):
        Arkworks(double)


def test_arkworks(balanced):
    convert = Arkworks(balanced(BLS))
    for group in (1, 2):
        for k in (0, 7):
            assert convert.import_point(POINTS[group]() * Scalar(k)) == multiple(BLS, group, k)
            assert convert.export_point(group, multiple(BLS, group, k)) == POINTS[group]() * Scalar(k)
    p, q, ours = known_cases(BLS)[1]
    theirs = GT.pairing(convert.export_point(1, p), convert.export_point(2, q))
    assert convert.export_gt(ours).value.hex() == str(theirs)
    assert convert.import_gt(theirs).value == ours
    with pytest.raises(InputError, match="outside G1"):
        convert.export_point(1, outsider(BLS, 1))
    with pytest.raises(InputError, match="GT"):
        convert.import_gt(theirs + theirs)

"""Expected values: OpenSSL's, RFC 7748's, and affine arithmetic on a curve small enough for any simulator."""

import dataclasses
import json
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric import x448, x25519
from sympy import sqrt_mod

from amaranth_pairing.cores import compose
from amaranth_pairing.cores.catalog import PRESETS
from amaranth_pairing.curves.montgomery import MontgomeryCurve

EDGE_CASES = json.loads((Path(__file__).parents[1] / "vectors/x448.json").read_text())["cases"]

# RFC 7748, section 5.2: (k, u, result). Each curve's second u is on the twist.
RFC_VECTORS = {
    "x448": [
        (
            "3d262fddf9ec8e88495266fea19a34d28882acef045104d0d1aae121"
            "700a779c984c24f8cdd78fbff44943eba368f54b29259a4f1c600ad3",
            "06fce640fa3487bfda5f6cf2d5263f8aad88334cbd07437f020f08f9"
            "814dc031ddbdc38c19c6da2583fa5429db94ada18aa7a7fb4ef8a086",
            "ce3e4ff95a60dc6697da1db1d85e6afbdf79b50a2412d7546d5f239f"
            "e14fbaadeb445fc66a01b0779d98223961111e21766282f73dd96b6f",
        ),
        (
            "203d494428b8399352665ddca42f9de8fef600908e0d461cb021f8c5"
            "38345dd77c3e4806e25f46d3315c44e0a5b4371282dd2c8d5be3095f",
            "0fbcc2f993cd56d3305b0b7d9e55d4c1a8fb5dbb52f8e9a1e9b6201b"
            "165d015894e56c4d3570bee52fe205e28a78b91cdfbde71ce8d157db",
            "884a02576239ff7a2f2f63b2db6a9ff37047ac13568e1e30fe63c4a7"
            "ad1b3ee3a5700df34321d62077e63633c575c1c954514e99da7c179d",
        ),
    ],
    "x25519": [
        (
            "a546e36bf0527c9d3b16154b82465edd62144c0ac1fc5a18506a2244ba449ac4",
            "e6db6867583030db3594c1a424b15f7c726624ec26b3353b10a903a6d0ab1c4c",
            "c3da55379de9c6908e94ea4df28d084f32eccf03491c71f754b4075577a28552",
        ),
        (
            "4b66e9d4d1b4673c5ad22691957d6af5c11b6421e0ea01d42ca4169e7918ba0d",
            "e5210f12786811d3f4b7959d0538ae2c31dbe7106fc03c3efc4cd549c715a493",
            "95cbde9476e8907d7aade45cb4b873f88b595a68799fa152e6f8f7647aac7957",
        ),
    ],
}
AFTER_1000_ITERATIONS = {
    "x448": "aa3b4749d55b9daf1e5b00288826c467274ce3ebbdd5c17b975e09d4"
    "af6c67cf10d087202db88286e2b79fceea3ec353ef54faa26e219f38",
    "x25519": "684cf59ba83309552800ef566f2f4d3c1c3887c49360e3875f2eb94d99532c51",
}
CURVE25519_ORDER_8 = (
    325606250916557431795983626356110631294008115727848805560023387167927233504,
    39382357235489614581723060781553021112529911719440698176882885853963445705823,
)

# With a = 6 and p = 3 mod 4 the curve is supersingular, so it has p + 1 points.
SMALL = MontgomeryCurve("small", "small", p=2**35 - 49, a=6, order=2**35 - 48, cofactor=4, base=2)
# This a24 needs a product. The order is no longer right, and only a protected core reads it.
SMALL_PLAIN = dataclasses.replace(SMALL, a=156326)


def ladder_core(curve, target, *, protected=False, entry_points=None, **options):
    """A ladder preset's composition, on any Montgomery curve."""
    preset = PRESETS["x448-protected" if protected else "x448"].options_for(curve, None, target)
    entries = () if entry_points else [curve.function + "-protected" * protected]
    return compose(
        **preset | {"entries": entries} | options, curve=curve, target=target, entry_points=entry_points
    )


def openssl(k, u):
    private, public = (
        (x448.X448PrivateKey, x448.X448PublicKey)
        if len(k) == 56
        else (x25519.X25519PrivateKey, x25519.X25519PublicKey)
    )
    try:
        return private.from_private_bytes(k).exchange(public.from_public_bytes(u))
    except ValueError:  # how it refuses an all-zero result
        return bytes(len(k))


def on_small_curve(k, u, curve=SMALL):
    """By chords and tangents on b v^2 = u^3 + a u^2 + u, where b = -1 is the twist."""
    p, a = curve.p, curve.a
    u = u % 2**35 % p
    b, v = next((b, v) for b in (1, -1) if (v := sqrt_mod(b * (u**3 + a * u * u + u), p)) is not None)

    def add(P, Q):
        if P is None or Q is None:
            return P or Q
        (x, y), (s, t) = P, Q
        if x == s and (y + t) % p == 0:
            return None
        rise, run = (3 * x * x + 2 * a * x + 1, 2 * b * y) if x == s else (t - y, s - x)
        slope = rise * pow(run, -1, p)
        third = (b * slope * slope - a - x - s) % p
        return third, (slope * (x - third) - y) % p

    total = None
    for bit in f"{k % 2**35 & ~3 | 2**34:b}":
        total = add(add(total, total), (u, int(v)) if bit == "1" else None)
    return total[0] if total else 0

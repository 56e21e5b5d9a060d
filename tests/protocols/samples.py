"""Points, signatures and proofs that py_ecc and arkworks make, with none of the package's arithmetic."""

import functools
import hashlib

from py_arkworks_bls12381 import Scalar
from py_ecc import optimized_bls12_381, optimized_bn128

from amaranth_pairing.curves import get_curve
from tests.protocols.double import POINTS, flat

LIBRARIES = {"bn254": optimized_bn128, "bls12-381": optimized_bls12_381}
P, R = optimized_bls12_381.field_modulus, optimized_bls12_381.curve_order
G1_TAG, G2_TAG = (b"BLS_SIG_BLS12381G%d_XMD:SHA-256_SSWU_RO_" % group for group in (1, 2))
# The key's group, the tag, and whether a round signs the one before it.
DRAND_SCHEMES = {
    "pedersen-bls-chained": (1, G2_TAG + b"NUL_", True),
    "pedersen-bls-unchained": (1, G2_TAG + b"NUL_", False),
    "bls-unchained-on-g1": (2, G2_TAG + b"NUL_", False),
    "bls-unchained-g1-rfc9380": (2, G1_TAG + b"NUL_", False),
}


@functools.cache
def multiple(curve, group, k):
    """k times the generator."""
    library = LIBRARIES[curve]
    if k % library.curve_order == 0:
        return None
    x, y = library.normalize(
        library.multiply(library.G1 if group == 1 else library.G2, k % library.curve_order)
    )
    return (int(x), int(y)) if group == 1 else x.coeffs + y.coeffs


def outsider(curve, group):
    """A point of the curve that is outside the subgroup."""
    curve = get_curve(curve)
    tower, members = curve.tower, curve.group(group)
    for n in range(1, 100):
        square = tower.add(tower.embed(n**3), members.b)
        if tower.has_root(square, 2):
            point = tower.embed(n)[:group] + tower.root(square, 2)[:group]
            if members.on_curve(point):
                return point
    raise AssertionError("no point found")


def compressed(group, k):
    return (POINTS[group]() * Scalar(k % R)).to_compressed_bytes()


def uncompressed(data):
    """Zcash's form of twice the size."""
    group = len(data) // 48
    point = flat(POINTS[group].from_compressed_bytes_unchecked(data))
    if point is None:
        return b"\x40" + bytes(96 * group - 1)
    return b"".join(n.to_bytes(48) for n in point[:group][::-1] + point[group:][::-1])


def infinity(group):
    return b"\xc0" + bytes(48 * group - 1)


def compressed_outsider(group):
    data = b"".join(n.to_bytes(48) for n in outsider("bls12-381", group))
    return POINTS[group].from_xy_bytes_unchecked_be(data).to_compressed_bytes()


def signed(group, claims, dst=None):
    """The aggregate signature in `group` of (secret, message) pairs."""
    dst = dst or (G1_TAG, G2_TAG)[group - 1] + b"POP_"
    terms = (POINTS[group].hash_to_curve(message, dst) * Scalar(secret) for secret, message in claims)
    return sum(terms, POINTS[group].identity()).to_compressed_bytes()


def drand(scheme, number=1000):
    key_group, dst, chained = DRAND_SCHEMES[scheme]
    previous = (bytes(range(32)) if number == 1 else compressed(2, 5)) if chained else b""
    signature = signed(3 - key_group, [(77, hashlib.sha256(previous + number.to_bytes(8)).digest())], dst)
    beacon = {
        "round": number,
        "randomness": hashlib.sha256(signature).hexdigest(),
        "signature": signature.hex(),
    }
    chain = {"public_key": compressed(key_group, 77).hex(), "period": 3, "schemeID": scheme}
    return beacon | ({"previous_signature": previous.hex()} if chained else {}), chain


def snarkjs_point(point):
    text = [str(n) for n in point]
    return [*text, "1"] if len(point) == 2 else [text[:2], text[2:], ["1", "0"]]


def read_snarkjs_point(point):
    return tuple(int(n) for axis in point[:2] for n in ([axis] if isinstance(axis, str) else axis))


def groth16(curve, inputs=(33, 0), error=0):
    """A key, public inputs and a proof. Who knows the setup's secrets can solve for C."""
    r = LIBRARIES[curve].curve_order
    alpha, beta, gamma, delta, a, b = 2, 3, 5, 7, 11, 13
    bases = range(17, 18 + len(inputs))
    total = sum(base * value for base, value in zip(bases, [1, *inputs], strict=True))
    c = (a * b - alpha * beta - total * gamma) * pow(delta, -1, r) + error

    def point(group, k):
        return snarkjs_point(multiple(curve, group, k))

    header = {"protocol": "groth16", "curve": "bn128" if curve == "bn254" else "bls12381"}
    key = header | {
        "nPublic": len(inputs),
        "vk_alpha_1": point(1, alpha),
        "vk_beta_2": point(2, beta),
        "vk_gamma_2": point(2, gamma),
        "vk_delta_2": point(2, delta),
        "IC": [point(1, base) for base in bases],
    }
    proof = header | {"pi_a": point(1, a), "pi_b": point(2, b), "pi_c": point(1, c)}
    return key, [str(value) for value in inputs], proof


def eip(curve, group, point):
    """A point as EIP-197 or EIP-2537 has it."""
    numbers = point or (0,) * 2 * group
    if curve == "bn254" and group == 2:
        numbers = [numbers[n] for n in (1, 0, 3, 2)]
    return b"".join(n.to_bytes(32 if curve == "bn254" else 64) for n in numbers)

"""Valid signatures and proofs for the benchmark to verify, made with arkworks and py_ecc."""

from py_arkworks_bls12381 import G1Point, G2Point, Scalar
from py_ecc.optimized_bn128 import optimized_curve as bn254

Json = dict[str, object]

_TAG = b"BLS_SIG_BLS12381G2_XMD:SHA-256_SSWU_RO_POP_"
# The secrets of a Groth16 setup, and the discrete logarithms of the key's `IC`.
_ALPHA, _BETA, _GAMMA, _DELTA = 2, 3, 5, 7
_BASES = (17, 19, 23, 29)
_HEADER: Json = {"protocol": "groth16", "curve": "bn128"}


def bls_key(secret: int) -> bytes:
    return bytes((G1Point() * Scalar(secret)).to_compressed_bytes())


def bls_signature(secret: int, message: bytes) -> bytes:
    return bytes((G2Point.hash_to_curve(message, _TAG) * Scalar(secret)).to_compressed_bytes())


def kzg_opening() -> tuple[bytes, bytes, bytes, bytes]:
    """A constant polynomial opens anywhere with the point at infinity, so this needs no setup."""
    constant, z = 9, 5
    infinity = bytes(G1Point.identity().to_compressed_bytes())
    return bls_key(constant), z.to_bytes(32), constant.to_bytes(32), infinity


def groth16_key() -> Json:
    """On BN254, for three public inputs, as snarkjs writes it."""
    return _HEADER | {
        "nPublic": len(_BASES) - 1,
        "vk_alpha_1": _g1(_ALPHA),
        "vk_beta_2": _g2(_BETA),
        "vk_gamma_2": _g2(_GAMMA),
        "vk_delta_2": _g2(_DELTA),
        "IC": [_g1(base) for base in _BASES],
    }


def groth16_proof(number: int) -> tuple[list[str], Json]:
    """Full-size public inputs and their proof. With the setup's secrets, one can solve for C."""
    r = bn254.curve_order
    inputs = [r - 1 - number * 7**80 - place for place in range(len(_BASES) - 1)]
    total = sum(base * value for base, value in zip(_BASES, [1, *inputs], strict=True))
    a, b = 11 + number, 13 + number
    c = (a * b - _ALPHA * _BETA - total * _GAMMA) * pow(_DELTA, -1, r) % r
    return [str(value) for value in inputs], _HEADER | {"pi_a": _g1(a), "pi_b": _g2(b), "pi_c": _g1(c)}


def _g1(scalar: int) -> list[str]:
    x, y = bn254.normalize(bn254.multiply(bn254.G1, scalar))
    return [str(x), str(y), "1"]


def _g2(scalar: int) -> list[list[str]]:
    x, y = bn254.normalize(bn254.multiply(bn254.G2, scalar))
    return [[str(part) for part in x.coeffs], [str(part) for part in y.coeffs], ["1", "0"]]

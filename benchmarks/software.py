"""The libraries that the cores are held against, timed on one core of this processor."""

import importlib
import time
import timeit
from collections.abc import Callable
from importlib.metadata import version
from types import ModuleType

from cryptography.hazmat.primitives.asymmetric import x448, x25519
from records import Timed

from amaranth_pairing.errors import ToolError


def signed_by_blst() -> tuple[bytes, bytes, bytes]:
    """A key, a message and a signature, under Ethereum's tag."""
    scheme, message = _blspy().PopSchemeMPL, bytes(range(32))
    secret = scheme.key_gen(bytes(32))
    return bytes(secret.get_g1()), message, bytes(scheme.sign(secret, message))


def time_software() -> dict[str, Timed]:
    blspy, (key, message, signature) = _blspy(), signed_by_blst()

    def verify() -> None:
        P, Q = blspy.G1Element.from_bytes(key), blspy.G2Element.from_bytes(signature)
        if not blspy.PopSchemeMPL.verify(P, message, Q):
            raise ToolError("blst rejects its own signature")

    key448, key25519 = x448.X448PrivateKey.generate(), x25519.X25519PrivateKey.generate()
    peer448, peer25519 = key448.public_key(), key25519.public_key()
    P, Q = blspy.G1Element.generator(), blspy.G2Element.generator()
    blst = f"blst (blspy {version('blspy')})"
    openssl = f"OpenSSL (cryptography {version('cryptography')})"
    return {
        "bls12-381": {"library": blst, "rate": _rate(lambda: P.pair(Q))},
        "bls": {"library": blst, "rate": _rate(verify)},
        "curve448": {"library": openssl, "rate": _rate(lambda: key448.exchange(peer448))},
        "curve25519": {"library": openssl, "rate": _rate(lambda: key25519.exchange(peer25519))},
    }


def _rate(operation: Callable[[], object]) -> int:
    """The best of many short runs, in one thread's processor time, so that other work matters little."""
    return round(10 / min(timeit.repeat(operation, number=10, repeat=100, timer=time.thread_time)))


def _blspy() -> ModuleType:
    try:
        return importlib.import_module("blspy")
    except ImportError:
        raise ToolError("timing blst needs blspy, which is built for Python 3.12 at the latest") from None

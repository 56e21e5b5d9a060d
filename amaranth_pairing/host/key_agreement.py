"""X448 and X25519 on byte strings, as RFC 7748 encodes them."""

from typing import cast

from amaranth_pairing.curves.montgomery import MONTGOMERY_CURVES
from amaranth_pairing.errors import InputError, UsageError
from amaranth_pairing.formulas.groups.ladder import ALL_ZERO, COORDINATE, RESULT, SCALAR
from amaranth_pairing.formulas.groups.protected_ladder import has_low_order
from amaranth_pairing.formulas.language.field import IntegerField
from amaranth_pairing.formulas.language.program import Refusal

from .driver import Driver
from .jobs import Result


class KeyAgreement:
    """Diffie-Hellman key agreement on an X448 or X25519 core. The guide is docs/x448.md.

    Keys are 56 or 32 bytes, encoded as in RFC 7748. Any other length raises `InputError`.

    Raises
    ------
    UsageError
        `driver` is not a `Driver` of such a core.
    """

    def __init__(self, driver: Driver) -> None:
        if not isinstance(driver, Driver):
            raise UsageError(f"key agreement needs a driver from connect(core), not {type(driver).__name__}")
        info = driver.core.info
        names = [entry.name for entry in info.entries]
        curves = [curve for curve in MONTGOMERY_CURVES if curve.function in names and curve.p == info.modulus]
        if not curves:
            raise UsageError(f"the {info.name} core has no key agreement; use x448 or x25519")
        self._driver, self._curve = driver, curves[0]

    def public_key(self, private_key: bytes) -> Result[bytes]:
        """The private key times the curve's base point."""
        return self.exchange(private_key, self._curve.base.to_bytes(self._curve.key_bytes, "little"))

    def exchange(self, private_key: bytes, peer_public_key: bytes) -> Result[bytes]:
        """The shared secret.

        Raises
        ------
        InputError
            The secret is all zero. A peer can force that with a public key of low order, which is refused
            before the private key is sent to the core.
        """
        k, u = self._number("the private key", private_key), self._number("the public key", peer_public_key)
        curve = self._curve
        # The result would be of no use, so the private key need not travel.
        if int(has_low_order(IntegerField(curve.p).constant(u % (1 << curve.bits)), curve)):
            raise InputError("the public key is a point of low order, so the shared secret would be all zero")
        result = self._compute(k, u)
        if not any(result.value):
            raise InputError("the result is all zero: the private key is a multiple of the point's order")
        return result

    def multiply(self, k: bytes, u: bytes) -> Result[bytes]:
        """The bare function of RFC 7748, which gives all zeros for a u of low order."""
        return self._compute(self._number(SCALAR, k), self._number(COORDINATE, u))

    def _compute(self, k: int, u: int) -> Result[bytes]:
        try:
            result = self._driver.run(self._curve.function, {SCALAR: k, COORDINATE: u})
        except Refusal as refusal:
            if refusal.reasons != (ALL_ZERO,):
                raise
            return Result(bytes(self._curve.key_bytes), refusal.cycles)
        return Result(
            cast(int, result.value[RESULT]).to_bytes(self._curve.key_bytes, "little"), result.cycles
        )

    def _number(self, name: str, value: bytes) -> int:
        if not isinstance(value, bytes | bytearray | memoryview):
            raise InputError(f"{name} must be bytes, not {type(value).__name__}")
        if len(bytes(value)) != self._curve.key_bytes:
            raise InputError(f"{name} must be {self._curve.key_bytes} bytes, not {len(bytes(value))}")
        return int.from_bytes(value, "little")

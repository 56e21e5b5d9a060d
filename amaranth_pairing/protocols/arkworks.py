"""The points and pairing values of py_arkworks_bls12381, which is imported on first use."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from amaranth_pairing._fields import read_octets
from amaranth_pairing.errors import InputError, ToolError
from amaranth_pairing.host import Result
from amaranth_pairing.host.operations import Operations
from amaranth_pairing.host.points import Point

from .compressed import CURVE
from .layout import FIELD_BYTES, pack, reduced_point, split, unpack
from .session import Affine, Session

if TYPE_CHECKING:
    from py_arkworks_bls12381 import GT, G1Point, G2Point

# It lists the coefficients of the even powers of w, then those of the odd ones.
_ORDER = [2 * power + half for power in (0, 2, 4, 1, 3, 5) for half in (0, 1)]


class Arkworks:
    """Conversions for the package ``py_arkworks_bls12381``, which you install yourself.

    Its pairing is the cube of ours. The core computes that power, and refuses a value outside GT::

        arkworks = Arkworks(driver)
        theirs = GT.pairing(arkworks.export_point(1, P), arkworks.export_point(2, Q))
        assert arkworks.import_gt(theirs).value == driver.pairing(P, Q).value
    """

    def __init__(self, driver: Operations) -> None:
        self._driver = driver
        self._curve = Session(driver, "py_arkworks_bls12381", CURVE).curve
        try:
            import py_arkworks_bls12381 as library
        except ImportError:
            raise ToolError("py_arkworks_bls12381 is not installed; pip adds it by that name") from None
        self._points, self._gt = {1: library.G1Point, 2: library.G2Point}, library.GT

    def export_point(self, group: int, point: Point) -> G1Point | G2Point:
        """Our point as a ``G1Point`` or a ``G2Point``. The core checks that it is in its group."""
        numbers = reduced_point(group, point, self._curve.p)
        if numbers is None:
            return self._points[group].identity()
        # Its types promise a member of the group, and it would take zeros for infinity.
        self._driver.point_sum(group, [numbers])
        return self._points[group].from_xy_bytes_unchecked_be(pack(numbers, FIELD_BYTES))

    def import_point(self, point: G1Point | G2Point) -> Affine:
        """Their point in the driver's form."""
        if not isinstance(point, tuple(self._points.values())):
            raise InputError(f"expected a G1Point or a G2Point, not {type(point).__name__}")
        return None if point == point.identity() else unpack(point.to_xy_bytes_be(), FIELD_BYTES)

    def export_gt(self, value: Sequence[int]) -> Result[bytes]:
        """Our pairing value as the bytes of theirs, ``bytes.fromhex(str(gt))``.

        The library cannot make a ``GT`` from numbers.
        """
        cube = self._driver.gt_power(value, 3)
        return Result(b"".join(cube.value[n].to_bytes(FIELD_BYTES, "little") for n in _ORDER), cube.cycles)

    def import_gt(self, value: GT | bytes) -> Result[tuple[int, ...]]:
        """Their pairing value, or its bytes, as our coefficients."""
        data = bytes.fromhex(str(value)) if isinstance(value, self._gt) else value
        parts = split(read_octets("a pairing value", data, len(_ORDER) * FIELD_BYTES), FIELD_BYTES)
        cube = tuple(int.from_bytes(parts[_ORDER.index(n)], "little") for n in range(len(_ORDER)))
        return self._driver.gt_power(cube, pow(3, -1, self._curve.r))

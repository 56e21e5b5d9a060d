"""py_ecc's points and pairing values."""

import importlib
from collections.abc import Sequence
from typing import Protocol

from amaranth_pairing.errors import InputError, ToolError
from amaranth_pairing.host import Result
from amaranth_pairing.host.operations import Operations
from amaranth_pairing.host.points import Point

from .layout import reduced_point
from .session import Affine, Session

# Its module for each curve, and the power of our pairing that it computes.
_MODULES = {"bn254": ("py_ecc.optimized_bn128", 1), "bls12-381": ("py_ecc.optimized_bls12_381", -1)}


class FieldElement(Protocol):
    """One of py_ecc's FQ, FQ2 and FQ12."""

    field_modulus: int

    def __int__(self) -> int: ...  # of FQ alone


class PyEcc:
    """Conversions for the package ``py_ecc``, which you install yourself.

    It exports to ``optimized_bn128`` or ``optimized_bls12_381``, whichever has the core's curve, and imports
    from the plain modules too. On BLS12-381, py_ecc's pairing is the inverse of ours. Pairing values pass
    through the core on both curves, and it refuses one outside GT.
    """

    def __init__(self, driver: Operations) -> None:
        self._driver = driver
        self._curve = Session(driver, "py_ecc", *_MODULES).curve
        module, power = _MODULES[self._curve.name]
        self._power = power % self._curve.r
        try:
            self._library = importlib.import_module(module)
        except ImportError:
            raise ToolError("py_ecc is not installed; `pip install py_ecc` adds it") from None

    def export_point(self, group: int, point: Point) -> tuple[FieldElement, ...]:
        """Our point as py_ecc's projective one. The core checks that it is in its group."""
        library, numbers = self._library, reduced_point(group, point, self._curve.p)
        if numbers is None:
            return library.Z1 if group == 1 else library.Z2
        self._driver.point_sum(group, [numbers])
        if group == 1:
            return library.FQ(numbers[0]), library.FQ(numbers[1]), library.FQ.one()
        return library.FQ2(numbers[:2]), library.FQ2(numbers[2:]), library.FQ2.one()

    def import_point(self, point: Sequence[FieldElement] | None) -> Affine:
        """Their affine or projective point in the driver's form. It is not validated here."""
        if point is None:
            return None
        if not isinstance(point, tuple | list) or len(point) not in (2, 3):
            raise InputError("a py_ecc point is a tuple of two or three field elements, or None")
        if {len(self._numbers(element)) for element in point} not in ({1}, {2}):
            raise InputError("the coordinates of a py_ecc point are all FQ or all FQ2")
        if len(point) == 3 and not any(self._numbers(point[2])):
            return None
        x, y = self._library.normalize(point) if len(point) == 3 else point
        return self._numbers(x) + self._numbers(y)

    def export_gt(self, value: Sequence[int]) -> Result[FieldElement]:
        """Our pairing value as py_ecc's ``FQ12``."""
        power = self._driver.gt_power(value, self._power)
        real, imaginary = power.value[0::2], power.value[1::2]
        return Result(self._library.FQ12([*self._rebased(real, imaginary, -1), *imaginary]), power.cycles)

    def import_gt(self, value: FieldElement) -> Result[tuple[int, ...]]:
        """Their ``FQ12`` pairing value as our coefficients."""
        numbers = self._numbers(value)
        if len(numbers) != 12:
            raise InputError(f"a py_ecc pairing value is an FQ12, not {type(value).__name__}")
        halves = zip(self._rebased(numbers[:6], numbers[6:], 1), numbers[6:], strict=True)
        return self._driver.gt_power(sum(halves, ()), self._power)

    def _rebased(self, low: Sequence[int], high: Sequence[int], sign: int) -> list[int]:
        """py_ecc has one polynomial in w, in which i = w^6 - xi[0]."""
        step = self._library.FQ(sign * self._curve.xi[0])
        return [int(step * b + a) for a, b in zip(low, high, strict=True)]

    def _numbers(self, element: FieldElement) -> tuple[int, ...]:
        if getattr(element, "field_modulus", None) != self._curve.p:
            raise InputError(
                f"expected a py_ecc field element of {self._curve.name}, not {type(element).__name__}"
            )
        return tuple(int(number) for number in getattr(element, "coeffs", [element]))

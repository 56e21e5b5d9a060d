"""What the units share whose modulus can be loaded at run time."""

import dataclasses
from typing import ClassVar, Self

from amaranth_pairing._checks import MAX_WIDTH, require_integer, require_modulus, require_type
from amaranth_pairing.errors import InputError


class LoadableModulus:
    """A base for dataclasses that have these three fields."""

    __dataclass_fields__: ClassVar[dict[str, dataclasses.Field[object]]]
    modulus: int
    loadable: bool
    width: int | None

    def _check_modulus(self) -> None:
        require_modulus(self.modulus)
        require_type("loadable", self.loadable, bool)
        require_integer("width", self.modulus_bits, 2, MAX_WIDTH)
        if (bits := self.modulus.bit_length()) > self.modulus_bits:
            raise InputError(f"modulus must have at most width = {self.modulus_bits} bits, not {bits}")

    @property
    def modulus_bits(self) -> int:
        """The bits of the widest modulus that it takes."""
        return self.modulus.bit_length() if self.width is None else self.width

    @property
    def settings(self) -> dict[str, int]:
        """The fields of the `settings` port for this modulus; empty if the modulus is built in."""
        return {"modulus": self.modulus} if self.loadable else {}

    @property
    def setting_widths(self) -> dict[str, int]:
        """The width of each field of the `settings` port.

        :meta private:
        """
        return dict.fromkeys(self.settings, self.modulus_bits)

    def with_modulus(self, modulus: int) -> Self:
        """The same hardware with another modulus loaded. It needs `loadable=True`.

        To load that modulus, drive the `settings` port with the new configuration's `settings` while
        nothing is in flight. From then on, use its bounds, its model and its encoding.
        """
        if not self.loadable:
            raise InputError("with_modulus needs loadable=True")
        return dataclasses.replace(self, modulus=modulus, width=self.modulus_bits)

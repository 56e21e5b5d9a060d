"""A core as an amaranth-soc peripheral, as in docs/export.md. Only this module needs amaranth-soc."""

from amaranth.lib import wiring

from amaranth_pairing.cores.interface import Core

from .registers import register_map as regs
from .wishbone import WishboneCore

try:
    from amaranth_soc import wishbone  # pyright: ignore[reportMissingImports]
    from amaranth_soc.memory import MemoryMap  # pyright: ignore[reportMissingImports]
except ImportError:
    raise ImportError(
        "amaranth_pairing.bus.soc needs amaranth-soc from its own repository (the one on PyPI is empty)"
    ) from None

__all__ = ["Peripheral"]

_BYTES = 4


class _Resource(wiring.Component):
    """A memory map lists components, so this stands for a register in it. It is never elaborated."""

    _MustUse__silence = True

    def __init__(self, register: regs.Register) -> None:
        self.register = register
        super().__init__({})


class Peripheral(WishboneCore):
    """A `~amaranth_pairing.bus.WishboneCore` whose `bus` is amaranth-soc's, with a granularity of 8.

    `bus.memory_map` names each register that the core has, in lower case.
    """

    def __init__(self, core: Core, *, streams: bool = False) -> None:
        super().__init__(core, streams=streams)
        memory_map = MemoryMap(addr_width=regs.ADDRESS_BITS + 2, data_width=8)
        for register in regs.register_map(core.info):
            memory_map.add_resource(
                _Resource(register),
                name=(register.name.lower(),),
                addr=_BYTES * register.address,
                size=_BYTES * register.words,
            )
        self.bus.memory_map = memory_map

    def _bus_signature(self) -> wiring.Signature:
        return wishbone.Signature(addr_width=regs.ADDRESS_BITS, data_width=8 * _BYTES, granularity=8)

"""Components that put a core on AXI, Wishbone, a serial port or streams of jobs. docs/interfaces.md
gives their protocols, and docs/reference/registers.md lists the registers.

    m.submodules.pairing = pairing = WishboneCore(get_core("lightweight"))
    wiring.connect(m, cpu.bus, pairing.bus)

registers/            the register map, and the block that puts a core behind it
axi.py, wishbone.py   that block on a processor's bus; soc.py makes an amaranth-soc peripheral of it
uart/                 that block behind a serial port
streams/              one core or an array of them between streams of jobs and results
"""

from .axi import AxiArray, AxiCore
from .registers.block import RegisterBusSignature, RegisteredCore
from .registers.register_map import MAP_VERSION, REGISTERS
from .streams.array import CoreArray
from .streams.streaming import StreamingCore
from .uart.bridge import UartBridge
from .uart.protocol import DEFAULT_BAUD
from .wishbone import WishboneCore

__all__ = [
    "DEFAULT_BAUD",
    "MAP_VERSION",
    "REGISTERS",
    "AxiArray",
    "AxiCore",
    "CoreArray",
    "RegisterBusSignature",
    "RegisteredCore",
    "StreamingCore",
    "UartBridge",
    "WishboneCore",
]

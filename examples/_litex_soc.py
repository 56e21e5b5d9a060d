"""The SoC of the `litex_bls` example. Importing this needs LiteX."""

import contextlib
import runpy
from pathlib import Path

from litex.build.generic_platform import Pins, Subsignal
from litex.build.io import CRG
from litex.build.sim import SimPlatform
from litex.soc.integration import export
from litex.soc.integration.common import get_mem_data
from litex.soc.integration.soc_core import SoCCore

# Nothing in the simulation depends on it.
_CLOCK_HZ = 60_000_000
_ROM_BYTES, _RAM_BYTES = 0x8000, 0x2000
# LiteX's simulated UART is a stream of bytes in each direction.
_SERIAL_PINS = [
    Subsignal(f"{end}_{name}", Pins(width))
    for end in ("source", "sink")
    for name, width in (("valid", 1), ("ready", 1), ("data", 8))
]


class PairingSoC(SoCCore):
    """A VexRiscv with a ROM, a RAM, a UART and a timer, and the core of an export's `NAME_litex.py`."""

    def __init__(self, peripheral: Path) -> None:
        platform = SimPlatform("SIM", [("clk", 0, Pins(1)), ("serial", 0, *_SERIAL_PINS)])
        super().__init__(
            platform,
            _CLOCK_HZ,
            cpu_type="vexriscv",
            cpu_variant="standard",
            integrated_rom_size=_ROM_BYTES,
            integrated_sram_size=_RAM_BYTES,
            uart_name="sim",
            timer_uptime=True,
        )
        self.crg = CRG(platform.request("clk"))
        runpy.run_path(str(peripheral))["add_to"](self)
        self.finalize()

    def firmware_files(self) -> dict[str, str]:
        """By name, the texts that tell the firmware where everything is."""
        return {
            "mem.h": export.get_mem_header(self.mem_regions),
            "csr.h": export.get_csr_header(self.csr_regions, self.constants, with_access_functions=False),
            "regions.ld": export.get_linker_regions(self.mem_regions),
        }

    def write_verilog(self, folder: Path, firmware: Path) -> list[Path]:
        """Write the module `soc` and its memories' contents, and return all the Verilog that it needs."""
        self.init_rom("rom", get_mem_data(str(firmware), endianness="little"), auto_size=False)
        with contextlib.chdir(folder):
            self.platform.get_verilog(self, name="soc", regular_comb=False).write("soc.v")
        return [folder / "soc.v", *(Path(source[0]) for source in self.platform.sources)]

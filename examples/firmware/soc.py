"""The SoC of docs/tutorials/soc.md. Run it in a folder that has these files, and the export in core/."""

# pyright: reportMissingImports=false
import subprocess
from pathlib import Path

from core import pairing_litex
from litex.build.generic_platform import Pins, Subsignal
from litex.build.io import CRG
from litex.build.sim import SimPlatform
from litex.soc.integration import export
from litex.soc.integration.common import get_mem_data
from litex.soc.integration.soc_core import SoCCore

# A simulated board: a clock, and a stream of bytes each way.
serial = [
    Subsignal(f"{end}_{name}", Pins(width))
    for end in ("source", "sink")
    for name, width in (("valid", 1), ("ready", 1), ("data", 8))
]
platform = SimPlatform("SIM", [("clk", 0, Pins(1)), ("serial", 0, *serial)])

soc = SoCCore(
    platform,
    clk_freq=60_000_000,
    cpu_type="vexriscv",
    integrated_rom_size=0x8000,
    integrated_sram_size=0x2000,
    uart_name="sim",
    timer_uptime=True,
)
soc.crg = CRG(platform.request("clk"))
pairing_litex.add_to(soc)
soc.finalize()

# Compile the firmware for this memory map, and put it in the ROM.
Path("mem.h").write_text(export.get_mem_header(soc.mem_regions))
Path("csr.h").write_text(export.get_csr_header(soc.csr_regions, soc.constants, with_access_functions=False))
Path("regions.ld").write_text(export.get_linker_regions(soc.mem_regions))
subprocess.run(["make", "firmware.bin"], check=True)
soc.init_rom("rom", get_mem_data("firmware.bin", endianness="little"), auto_size=False)

# Write the Verilog for the simulator.
platform.get_verilog(soc, name="soc", regular_comb=False).write("soc.v")
Path("sources.txt").write_text("".join(f"{source[0]}\n" for source in platform.sources))

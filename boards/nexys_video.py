"""Digilent's Nexys Video, with the Artix-7 200T. The serial port is the FT232R on the UART socket."""

from amaranth.build import Attrs, Clock, Pins, Resource
from amaranth.vendor import XilinxPlatform
from amaranth_boards.resources import LEDResources, UARTResource

from amaranth_pairing.flow import Board, find_device


class _Platform(XilinxPlatform):
    device, package, speed = "xc7a200t", "sbg484", "1"
    default_clk = "clk100"
    resources = (
        Resource("clk100", 0, Pins("R4", dir="i"), Clock(100e6), Attrs(IOSTANDARD="LVCMOS33")),
        UARTResource(0, rx="V18", tx="AA19", attrs=Attrs(IOSTANDARD="LVCMOS33")),
        *LEDResources(pins="T14", attrs=Attrs(IOSTANDARD="LVCMOS25")),
    )
    connectors = ()


BOARD = Board(
    name="nexys_video",
    platform=_Platform,
    device=find_device("xc7a200tsbg484-1"),
    clock_mhz=100,
    uart=("uart", 0),
    led=("led", 0),
    programmer=("openFPGALoader", "--board", "nexysVideo"),
    usb_interface=2,  # The programming socket's FTDI chip has the first two.
    design_properties={"CFGBVS": "VCCO", "CONFIG_VOLTAGE": "3.3"},
)

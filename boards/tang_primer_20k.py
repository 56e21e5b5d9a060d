"""Sipeed's Tang Primer 20K on its dock. The serial port is the second interface of the USB-JTAG socket."""

from amaranth_boards.tang_primer_20k import TangPrimer20kDockPlatform

from amaranth_pairing.flow import Board, find_device

BOARD = Board(
    name="tang_primer_20k",
    platform=TangPrimer20kDockPlatform,
    device=find_device("GW2A-LV18PG256C8/I7"),
    clock_mhz=27,
    uart=("uart", 0),
    # The first two lights are on the configuration pins DONE and READY.
    led=("led", 2),
    programmer=("openFPGALoader", "--board", "tangprimer20k"),
    usb_interface=1,
)

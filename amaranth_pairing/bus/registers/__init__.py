"""A core's registers, which docs/interfaces.md describes.

register_map.py   the map, as data for the gateware, the drivers and the exported pages
block.py          the registers themselves, on a simple bus
events.py         what has happened since the host last looked, and the interrupt
commands.py       packets of accesses, for a DMA engine
shared.py         both a processor's bus and such packets on one block
"""

"""What is checked after routing: that every path meets the clock, and that the bitstream says it all.

    print(critical_path(Path("routed.json"), Path("routed.sdf"), get_target("ice40").nextpnr.delays))

netlist.py   the cells and nets that Yosys and nextpnr write
sdf.py       the delays that nextpnr writes
timing.py    a cell's timing, and a family's way to complete nextpnr's
blocks.py    the timing of a DSP block or a RAM, from its stages
paths.py     the longest path through all of them
xray/        the 7-series: its delays, the audit of its FASM, and its frames

This package needs only the standard library, since a copy of it travels with a hand-over folder.
"""

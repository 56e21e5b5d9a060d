"""The runs of Yosys and nextpnr, in the order in which a design meets them. Each long one is cached.

design.py      a component as RTLIL
verilog.py     that as Verilog, which is what reports synthesise and exports hold
synthesis.py   the netlist, and its count of cells
harness.py     registers around it, so that its ports are timed
timing.py      its logic delay, without wires
routing.py     placing and routing, the clock reached, and the bitstream
"""

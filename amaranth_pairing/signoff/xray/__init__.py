"""The 7-series, with Project X-Ray's database: what nextpnr leaves untimed, or leaves out of its FASM.

delays.py     the timing of DSP blocks, block RAM and LUTs that store
prepare.py    changes to a netlist before nextpnr reads it
database.py   a part's tiles, and the bits of their features
fasm.py       reading and writing FASM
audit/        holding the FASM against the netlist
frames.py     from FASM to frames, with banks.py for the idle pins; and comparing a bitstream with them
check.py      the timing and the audit as a program, for openXC7's script
"""

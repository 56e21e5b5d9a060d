"""A core as Verilog, with all that it takes to use it without Python.

files.py          `export`: which files there are, and replacing an earlier export's
tops.py           the top level for each bus, and its ports
verilog.py        the design's text, for simulators and vendors' tools alike
stimulus.py       what the testbench writes, and what it must read back
register_map.py   the register map as JSON
verifiers.py      which verifications from bytes the C driver gets
text.py           rendering templates/, in which a user's text stays text
"""

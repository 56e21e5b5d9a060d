"""Short programs to copy. `python -m examples` lists them, and builds or runs one.

pairing, x448, multiplier   designs for a board. Each has `EXAMPLES`, a tuple of `_boards.Example`
core_array                  a netlist, for no board
litex_bls                   a SoC in simulation. firmware/ has its C, and the script that describes it
the others                  programs of a user's own, which share `_programs`

An example for no board has `add_options(parser)` and `build(options)`, which returns the rows of a summary.
"""

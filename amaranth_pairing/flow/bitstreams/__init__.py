"""A core on a board.

board.py            `Board`, and the top level that puts a core behind its serial port
build.py            from there to a bitstream, and into the board
xdc.py              a Xilinx board's constraints
xilinx_netlist.py   its netlist, as Xilinx's placers read it
handover.py         the folder that holds both, with the scripts in templates/
xilinx_tools.py     the choice of toolchain; openXC7 and Vivado run those scripts
"""

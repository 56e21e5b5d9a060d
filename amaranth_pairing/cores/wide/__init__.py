"""Whole words in a register file, and a list of units with statically scheduled ports.

description, terms            its options, and the units that follow from them
datapath                      the host's access and the wipe, around the engine
engine, register_file         the sequencer, the registers and the units
sources                       a program that is built in, or one that the host loads
code_store, load_map, load_plan    the memory of a loaded program, its addresses and its words
"""

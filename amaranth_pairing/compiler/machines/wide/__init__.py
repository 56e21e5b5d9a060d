"""Whole words and a list of units, statically scheduled.

machine                        the units, and their timing
builder, flags, polynomials    lower to the operations that the units offer
terms, packing                 do so for an adder of several terms
backend, loops                 schedule and emit
model, toggles                 run the microcode, for its values and for the bits that change
"""

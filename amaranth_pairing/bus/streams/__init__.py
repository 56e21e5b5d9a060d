"""Cores between streams of tagged jobs and results, which docs/interfaces.md describes.

packets.py       the packets' fields
streaming.py     one core, with loader.py before it and drainer.py after it; both use slot_walker.py
array.py         several cores behind one pair of streams
multiplier.py    a lone multiplier on AXI4-Stream, at its full rate
"""

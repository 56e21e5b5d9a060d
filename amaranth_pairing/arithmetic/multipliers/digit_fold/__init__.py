"""Karatsuba's product and a Montgomery `reduction` whose DSP blocks, the `rows`, only fold digits."""

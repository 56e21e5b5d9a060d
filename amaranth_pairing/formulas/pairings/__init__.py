"""Miller loops and the final exponentiation.

lines, weighted       steps and their lines, under a sextic and a quartic twist
miller                the optimal ate loop, for one pair or several
other_loops           the Tate, eta, ate and R-ate loops
final_exponentiation  the exact power, for each family
checks                whether a product of two pairings is 1

The methods, with their products in Fp for k = 12. For k = 24 there are three times as many.

Fp12, Fp24           a cubic extension of a quadratic one; Karatsuba products (54), products by lines (39)
Miller loop          signed digits, homogeneous projective points, Chung-Hasan squaring (33)
large twist constant both points move to an isomorphic curve on which it is small
powers by the seed   Granger-Scott squaring (18) or its compressed form (12); signed windows, with a table
                     of digits found by search
hard part            Scott et al. for BN; Hayashida, Hayasaka and Teruya for BLS12 and BLS24
GMT8                 weight-(1, 2) points; Lavice's cyclotomic squaring, without a division; a hard part
                     of powers by the seed and h_y
inversions in Fp     one per pairing, and one for each power in compressed form

The compiler gives the formulas a core's costs, and they choose by those. Compressed squaring needs an
inversion, so a core with an inverter takes it for as many of the seed's low bits as pay for that. Forms with
fewer products and more additions are taken where the adder has the time.

On the serial datapath, microcode and registers are scarce and additions hide behind products. There:

- Each Miller step, the full product and the cyclotomic squaring are emitted once. Products and powers
  overwrite their first argument.
- The Miller loop of a sextic twist uses Toom's method, for the squaring (30) and the product by a line (33).
- A squaring in Fp4 takes five products, not six, where a search finds small enough constants. That takes the
  cyclotomic squaring to 15 and the Miller loop's to 25. Of the presets, only bn254 and bn258 have none.
- The BN hard part follows Horner's rule, which keeps fewer values alive.

tests/formulas/test_compact.py holds that microcode to its budgets of instructions, registers and cycles.
"""

"""Miller loops and the final exponentiation.

lines, weighted       steps and their lines, under a sextic and a quartic twist
miller                the optimal ate loop, for one pair or several
other_loops           the Tate, eta, ate and R-ate loops
final_exponentiation  the exact power, for each family
checks                whether a product of two pairings is 1
"""

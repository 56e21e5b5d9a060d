"""The extension fields. Fq, the field of the twist, is Fp2 or Fp4.

extension                          the operators that they all have
fp2, fp4                           Fq
quadratic, sextic, quartic         its extensions; pairing values lie in the last two
target                             whichever of these a curve has
cyclotomic, powers                 squarings and powers in the cyclotomic subgroup
compressed                         such powers on two thirds of an element
toom, scaled_square, square_plans  fewer products, for machines on which additions are cheap
roots, joint_roots                 square roots and inverses, and several roots side by side
torus                              compressed pairing values
"""

"""Group laws, secret scalars and membership.

group_law                                complete formulas for any Weierstrass curve
scalars                                  multiples by a secret scalar, in any group
joint_scalars                            sums of multiples that share their doublings
point_group, subgroups                   G1 and G2, and the tests for them
swu, svdw, cofactors                     maps to the curves, and on into G1 and G2
signs                                    the two ways to tell y from -y
gt                                       the test for GT, and powers in it
ladder, protected_ladder, ladder_scalar  X448 and X25519
"""

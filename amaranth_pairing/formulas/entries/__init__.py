"""Our own entry points.

selection                          all of them by name, as `--entries` takes them
pairing, products, other_pairings  pairings, and products of them in pieces
groups, points, gt                 arithmetic in G1, G2 and GT
verifications                      those of the next two lines that a curve has
signatures, kzg, groth16           whole verifications
hashing, compressed                hashes to G1 and G2, and compressed points
operands, validation               reading and checking their operands
model                              the pairing on plain integers
"""

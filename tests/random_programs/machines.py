"""Every machine, with a random modulus and random parameters, and a random program on it."""

import dataclasses
import random

from amaranth_pairing.arithmetic import get_target
from amaranth_pairing.cores import FusedCore, ProgrammableCore, SerialCore, build_core, compose
from amaranth_pairing.curves.montgomery import CURVE448, CURVE25519
from tests.arithmetic.harness import BLS12_381, BN254
from tests.arithmetic.test_mipmm import BN258_SEED, bn_prime
from tests.compiler.programs import PlainMultiplier, core_for
from tests.ladder.reference import SMALL, ladder_core
from tests.random_programs.generator import RandomProgram

# Tiny, on both sides of a power of two, and on both sides of the end of a host's word.
_PRIMES = [3, 5, 251, 257, 2**31 - 1, 2**32 - 5, 2**32 + 15, 2**61 - 1, 2**63 + 29, 2**64 - 59, 2**80 - 65]
_PRIMES += [2**127 - 1, BN254, 2**255 - 19, 2**256 - 189, BLS12_381, 2**521 - 1]
_ODD = [*_PRIMES, 9, 561, 2**32 - 1, 2**64 + 1, 3**40, 2**256 - 1]
_BN_PRIMES = [bn_prime(seed) for seed in (15, -19, 0x3D, -0x41, 2**20, -(2**62 - 4321), BN258_SEED)]
_LADDER_CURVES = {curve.p: curve for curve in (SMALL, CURVE25519, CURVE448)}
_TARGETS = ("ecp5", "xc7", "xcup")


def _preset(name):
    return lambda rng, entry, modulus: build_core(entry, modulus, core=name, target=rng.choice(_TARGETS))


def _users_multiplier(rng, entry, modulus):
    timing = {"latency": rng.choice([1, 2, 5, 70]), "interval": rng.choice([1, 2, 7])}
    multiplier = PlainMultiplier(modulus, slack=rng.choice([0, 1, 5]), **timing)
    return core_for(entry, multiplier=multiplier, a_shift_bits=rng.randrange(3))


def _programmable(rng, entry, modulus):
    return ProgrammableCore(
        modulus=modulus,
        tile=get_target(rng.choice(_TARGETS)).tile,
        entry_points=[entry],
        width=max(modulus.bit_length(), 32) + rng.choice([0, 0, 1, 8]),
        multipliers=rng.randint(1, 4),
        adders=rng.randint(1, 3),
    )


def _lightweight(rng, entry, modulus):
    width = rng.choice([32, 32, 64, 128])
    ice40 = width == 32 and rng.random() < 0.5
    return SerialCore(name="test", modulus=modulus, entry_points=[entry], word_width=width, ice40=ice40)


def _throughput(rng, entry, modulus):
    options = {"pe_latency": rng.randint(1, 4), "inverters": rng.choice([1, 2, 3, 5, 12])}
    tile = get_target(rng.choice(_TARGETS)).tile
    return FusedCore(name="test", modulus=modulus, tile=tile, entry_points=[entry], **options)


def _ladder(rng, entry, modulus):
    """On Xilinx parts an unprotected core has a scaler, here for a factor that the programs use."""
    curve = dataclasses.replace(_LADDER_CURVES[modulus], a=4 * 129 + 2)
    return ladder_core(curve, rng.choice(_TARGETS), protected=rng.random() < 0.3, entry_points=[entry])


def _any_units(rng, entry, modulus):
    """What sets the ladder cores apart, in any combination and around any multiplier."""
    distributed = rng.random() < 0.5
    options = {
        "multiplier": rng.choice(["word-serial", "systolic", "montgomery", "qpmm"]),
        "units": ["logic", "inverter", *["randomness"] * (modulus >= 2**15)],
        "adder": "compact" if modulus > 2**8 and rng.random() < 0.4 else "pipelined",
        "distributed_ram": distributed,
        "adders": 1 if distributed else rng.randint(1, 2),
        "multipliers": rng.randint(1, 2),
        "holds_secrets": rng.random() < 0.5,
        "plain_values": rng.random() < 0.3,
    }
    return compose("wide", modulus=modulus, target=rng.choice(_TARGETS), entry_points=[entry], **options)


def _any_terms(rng, entry, modulus):
    """The users' multipliers have no room for sums as operands, and some have results that need reducing."""
    users = PlainMultiplier(modulus, slack=rng.choice([0, 1, 5]), latency=rng.choice([1, 9, 70]))
    multiplier = rng.choice(["digit-fold", "digit-fold", "montgomery", "word-serial", "qpmm", users])
    options = {
        "terms": rng.choice([4, 6, 8]),
        "a_shift_bits": rng.randint(1, 2),
        "multipliers": rng.randint(1, 2),
    }
    options |= {"units": ["logic", "inverter"], "holds_secrets": rng.random() < 0.3}
    if multiplier in ("digit-fold", "montgomery"):
        options["min_interval"] = rng.randint(1, 9)
    target = rng.choice(_TARGETS)
    return compose(
        "wide", multiplier=multiplier, modulus=modulus, target=target, entry_points=[entry], **options
    )


def _any_loadable(rng, entry, modulus):
    options = {
        "multiplier": rng.choice(["word-serial", "systolic"]),
        "units": rng.choice([[], ["logic"]]),
        "distributed_ram": rng.random() < 0.5,
        "width": max(modulus.bit_length(), rng.choice([2, 32, 64])),
    }
    return compose("wide", loadable=True, modulus=modulus, entry_points=[entry], **options)


def _any_multiplier(datapath, *kinds):
    def build(rng, entry, modulus):
        users = PlainMultiplier(modulus, slack=rng.choice([0, 1, 5]), latency=rng.choice([1, 2, 9]))
        multiplier, target = rng.choice([*kinds, users]), rng.choice([*_TARGETS, "ice40"])
        return compose(datapath, multiplier=multiplier, modulus=modulus, target=target, entry_points=[entry])

    return build


_MACHINES = {
    "balanced": (_preset("balanced"), _ODD),
    "users-multiplier": (_users_multiplier, _ODD),
    "programmable": (_programmable, _ODD),
    "few-dsp": (_preset("few-dsp"), _BN_PRIMES),
    "few-dsp-serial": (_preset("few-dsp-serial"), _BN_PRIMES),
    "lightweight": (_lightweight, _ODD),
    "throughput": (_throughput, _PRIMES),
    "ladder": (_ladder, list(_LADDER_CURVES)),
    "any-units": (_any_units, _PRIMES),
    "any-terms": (_any_terms, _PRIMES[2:]),
    "any-loadable": (_any_loadable, _ODD),
    "any-fused": (_any_multiplier("fused", "montgomery", "digit-fold"), _PRIMES),
    "any-serial": (_any_multiplier("serial", "montgomery", "word-serial", "qpmm"), _ODD),
}
MACHINE_NAMES = tuple(_MACHINES)


def random_core(machine, seed, *, max_bits=2048, **size):
    """A core, and the `RandomProgram` of this `size` that it runs."""
    rng, (build, moduli) = random.Random(f"{machine} {seed}"), _MACHINES[machine]
    program = RandomProgram(
        f"program {machine} {seed}",
        rng.choice([modulus for modulus in moduli if modulus.bit_length() <= max_bits]),
        has_inverter=machine in ("throughput", "ladder", "any-fused", "any-units", "any-terms"),
        has_bit_operations=machine in ("ladder", "any-units"),
        **size,
    )
    return build(rng, program.entry_point, program.modulus), program

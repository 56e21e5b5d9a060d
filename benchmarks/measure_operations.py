"""Count the cycles of group operations and verifications into operations.json, and rewrite the pages."""

import argparse
import sys
from collections.abc import Callable, Iterable

from claims import bls_key, bls_signature, groth16_key, groth16_proof, kzg_opening
from pages import write_pages
from records import OPERATIONS, Calls, Operations, Units, write_record

from amaranth_pairing._tools import progress
from amaranth_pairing.cli.options import run_command
from amaranth_pairing.cores import get_core
from amaranth_pairing.curves import get_curve
from amaranth_pairing.errors import ToolError
from amaranth_pairing.host import Driver, connect
from amaranth_pairing.protocols import Bls, Groth16, verify_kzg

# Each is a preset, a curve and a target.
GROUP_CORES = (
    ("balanced", "bls12-381", "ecp5"),
    ("balanced", "bn254", "ecp5"),
    ("throughput", "bls12-381", "xcup"),
    ("lightweight", "bls12-381", "xc7"),
)
VERIFYING_CORES = (
    ("balanced", "bls12-381", "ecp5"),
    ("balanced", "bn254", "ecp5"),
    ("throughput", "bls12-381", "xcup"),
    ("throughput", "bn254", "xcup"),
)
# The programmable core's multipliers and adders.
UNITS = ((1, 1), (2, 1), (3, 1), (6, 1), (3, 2), (6, 2))
# It fills every lane of both throughput cores, which have 16 and 12.
MANY = 48
SIGNERS = 64

# It does the verifications on a driver, and gives the verdict on each item.
Verification = Callable[[Driver], Iterable[object]]


def measure_groups(name: str, curve_name: str, target: str) -> Calls:
    progress(f"== group operations on {name} {curve_name} {target}")
    core, curve, cycles = get_core(name, curve_name, target), get_curve(curve_name), {}
    pair = (curve.g1, curve.g2)
    with connect(core) as driver:
        for group, P in enumerate(pair, 1):
            cycles[f"`multiply` in G{group}"] = driver.multiply(group, P, 3).cycles
            cycles[f"`multiply` in G{group}, trusted"] = driver.multiply(group, P, 3, trusted=True).cycles
            one, two = (driver.multi_scalar(group, [P] * terms, [3] * terms).cycles for terms in (1, 2))
            cycles[f"`multi_scalar` in G{group}, a second term"] = two - one
            total = driver.point_sum(group, [P, P], trusted=True)
            cycles[f"`point_sum` of two in G{group}, trusted"] = total.cycles
            cycles[f"`decompress` in G{group}"] = driver.decompress(group, P[:group], larger=True).cycles
        value = driver.pairing(*pair, trusted=True).value
        cycles["`gt_power`"] = driver.gt_power(value, 3).cycles
        cycles["`gt_power`, trusted"] = driver.gt_power(value, 3, trusted=True).cycles
        for trusted, words in ((False, ""), (True, ", trusted")):
            check = driver.pairing_check([pair, pair], trusted=trusted)
            cycles[f"`pairing_check` of two pairs{words}"] = check.cycles
            # A start of this entry point takes two pairs on each lane.
            entry = core.info.entry("product-pairs-trusted" if trusted else "product-pairs")
            cycles[f"each further pair{words}"] = round(entry.cycles / 2 / core.info.lanes)
    return Calls(core=name, curve=curve_name, target=target, cycles=cycles)


def _signatures(driver: Driver) -> Iterable[object]:
    messages = {secret: secret.to_bytes(32) for secret in range(1, MANY + 1)}
    items = [(bls_key(secret), text, bls_signature(secret, text)) for secret, text in messages.items()]
    return Bls(driver).verify_many(items)


def _aggregate(driver: Driver) -> Iterable[object]:
    secrets, message = range(1, SIGNERS + 1), bytes(32)
    keys = [bls_key(secret) for secret in secrets]
    return [Bls(driver).fast_aggregate_verify(keys, message, bls_signature(sum(secrets), message))]


def _opening(driver: Driver) -> Iterable[object]:
    return [verify_kzg(driver, *kzg_opening())]


def _proof(driver: Driver) -> Iterable[object]:
    return [Groth16(driver, groth16_key()).verify(*groth16_proof(0))]


def _proofs(driver: Driver) -> Iterable[object]:
    return Groth16(driver, groth16_key()).verify_many(map(groth16_proof, range(MANY)))


# By curve: those of many items, and those of one, which would leave most lanes of a core idle.
_BULK: dict[str, dict[str, Verification]] = {
    "bls12-381": {f"each of {MANY} BLS signatures": _signatures},
    "bn254": {f"each of {MANY} Groth16 proofs": _proofs},
}
_SINGLE: dict[str, dict[str, Verification]] = {
    "bls12-381": {f"an aggregate of {SIGNERS} keys on one message": _aggregate, "one KZG opening": _opening},
    "bn254": {"one Groth16 proof": _proof},
}


def measure_verifications(name: str, curve: str, target: str) -> Calls:
    """The cycles are per item."""
    progress(f"== verifications on {name} {curve} {target}")
    core, cycles = get_core(name, curve, target), {}
    verifications = _BULK[curve] | (_SINGLE[curve] if core.info.lanes == 1 else {})
    with connect(core) as driver:
        for label, verify in verifications.items():
            began = driver.cycles_spent
            verdicts = list(verify(driver))
            if not all(verdicts):
                raise ToolError(f"{name} rejects {label}")
            cycles[label] = round((driver.cycles_spent - began) / len(verdicts))
    return Calls(core=name, curve=curve, target=target, cycles=cycles)


def measure_units(multipliers: int, adders: int) -> Units:
    progress(f"== programmable with multipliers={multipliers} adders={adders}")
    core = get_core(
        "programmable", "bn254b", "xc7", entries="pairing", multipliers=multipliers, adders=adders
    )
    return Units(multipliers=multipliers, adders=adders, cycles=core.info.entry("pairing-trusted").cycles)


def measure_operations() -> Operations:
    return Operations(
        groups=[measure_groups(*core) for core in GROUP_CORES],
        verifications=[measure_verifications(*core) for core in VERIFYING_CORES],
        programmable=[measure_units(*units) for units in UNITS],
    )


def main() -> int:
    argparse.ArgumentParser(description=__doc__).parse_args()
    write_record(OPERATIONS, measure_operations())
    write_pages()
    return 0


if __name__ == "__main__":
    sys.exit(run_command(main, "measure_operations"))

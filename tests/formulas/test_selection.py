"""The names that `--entries` takes."""

import dataclasses
from types import SimpleNamespace

import pytest

from amaranth_pairing import InputError, UsageError
from amaranth_pairing.cores.interface import CoreInfo, EntryInfo
from amaranth_pairing.curves import get_curve
from amaranth_pairing.curves.montgomery import CURVE448
from amaranth_pairing.formulas import (
    group_entry_points,
    other_pairing_entry_points,
    pairing_entry_points,
    product_entry_points,
    select_entry_points,
)
from amaranth_pairing.host.jobs import make_answer
from amaranth_pairing.host.operations import Operations
from amaranth_pairing.protocols import Bls, verify_groth16, verify_kzg
from tests.protocols import samples

TOY = get_curve("bn:-0x29")


def names(curve, *chosen):
    return [entry.name for entry in select_entry_points(curve, chosen)]


def test_the_groups_hold_every_entry_point_in_its_order():
    factories = (pairing_entry_points, product_entry_points, group_entry_points, other_pairing_entry_points)
    for group, factory in zip(("pairing", "products", "groups", "other-pairings"), factories, strict=True):
        assert select_entry_points(TOY, [group]) == factory(TOY)
        assert {entry.curve for entry in factory(TOY)} == {TOY}


def test_the_order_is_as_given_and_nothing_repeats():
    assert names(TOY, "Tate", "pairing-trusted", " PAIRING", "tate") == ["tate", "pairing-trusted", "pairing"]


def test_a_montgomery_curve_has_its_function():
    curve = dataclasses.replace(CURVE448, name="mine", function="Xmine")
    for name in ("xmine", "XMINE-protected"):
        [entry] = select_entry_points(curve, [name, name])
        assert (entry.name, entry.curve) == ("Xmine", curve)
    with pytest.raises(UsageError, match="plain or protected, not both"):
        names(CURVE448, "x448", "x448-protected")


@pytest.mark.parametrize(
    ("curve", "name", "known"),
    [
        (TOY, "pairings", "pairing, products, groups, other-pairings, verifications, pairing-trusted"),
        (get_curve("bls12-381"), "bls-g2", "hashing, bls, bls-g1, bls-all, groth16, kzg, verifications"),
        (get_curve("bls12:0x4"), "tate", "groups, verifications, pairing-trusted"),
        (get_curve("bls12:0x4"), "other-pairings", "groups, verifications, pairing-trusted"),
        (CURVE448, "pairing", "x448, x448-protected$"),
    ],
)
def test_an_unknown_name_gets_the_known_ones(curve, name, known):
    with pytest.raises(UsageError, match=f"no entry point or group '{name}'; the known ones are .*{known}"):
        names(curve, name)


class OnIntegers(Operations):
    """A driver whose core is the integer model of one group of entry points. It notes those that run."""

    cycles_spent = 0

    def __init__(self, curve, group):
        curve, self.used = get_curve(curve), set()
        self._entries = select_entry_points(curve, [group])
        entries = tuple(
            EntryInfo(e.name, n, dict.fromkeys(e.inputs, 0), dict.fromkeys(e.outputs, 0), e.faults, 0, 0)
            for n, e in enumerate(self._entries)
        )
        super().__init__(SimpleNamespace(curve=curve, info=CoreInfo(group, 0, curve.p, 12, 0, entries)))

    def _compute(self, entry, jobs):
        for job in jobs:
            self.used.add(entry.name)
            if isinstance(job, InputError):
                yield job
            else:
                yield make_answer(entry, *self._entries[entry.number].evaluate(self.core.curve.p, job), 0)

    def close(self):
        pass


@pytest.mark.parametrize(("group", "key_group"), [("bls", 1), ("bls-g1", 2)])
def test_bls_is_enough_for_one_signature(group, key_group):
    driver = OnIntegers("bls12-381", group)
    key, signature = samples.compressed(key_group, 7), samples.signed(3 - key_group, [(7, b"m")])
    assert Bls(driver, key_group=key_group).verify(key, b"m", signature)
    assert driver.used == {f"{group}-verify"}


def test_bls_all_is_enough_for_keys_and_aggregates():
    driver = OnIntegers("bls12-381", "bls-all")
    for key_group in (1, 2):
        bls = Bls(driver, key_group=key_group)
        keys = [bls.public_key(3).value, samples.compressed(key_group, 4)]
        assert bls.fast_aggregate_verify(keys, b"m", samples.signed(3 - key_group, [(7, b"m")]))


def test_groth16_is_enough_for_a_proof():
    driver = OnIntegers("bn254", "groth16")
    assert verify_groth16(driver, *samples.groth16("bn254", inputs=(33,)))
    assert "groth16-verify" in driver.used


def test_kzg_is_enough_for_an_opening():
    driver = OnIntegers("bls12-381", "kzg")
    # The polynomial is the constant 5.
    assert verify_kzg(
        driver, samples.compressed(1, 5), (9).to_bytes(32), (5).to_bytes(32), samples.infinity(1)
    )
    assert driver.used == {"kzg-verify"}


def test_a_missing_entry_point_comes_with_the_groups_that_have_it():
    with pytest.raises(
        UsageError, match=r"no entry point 'g2-multiply'.* name groups or bls-all in --entries"
    ):
        OnIntegers("bn:-0x29", "pairing").multiply(2, TOY.g2, 3)

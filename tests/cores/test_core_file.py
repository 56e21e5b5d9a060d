"""Core files: those of version 1 keep their meaning, and a wrong one gets a reason."""

import re
from pathlib import Path

import pytest

from amaranth_pairing import InputError, UsageError
from amaranth_pairing.arithmetic import SystolicMultiplier
from amaranth_pairing.cores import CORE_NAMES, build_core, compose, core_from_image, get_core, write_core_file
from amaranth_pairing.curves import Curve, get_curve
from tests.compiler.programs import entry
from tests.known import TOY_CURVE

PINNED = Path(__file__).with_name("core_files")
SQUARE = entry(lambda x: [x * x], 1, 1)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "mine.toml"


def test_files_of_version_1_keep_their_meaning():
    wide = get_core(PINNED / "version1-wide.toml")
    assert (wide.curve, wide.built_in) == (get_curve(TOY_CURVE), ("pairing", "pairing-trusted", "g1-add"))
    units = [type(unit).__name__ for unit in wide.machine.units]
    assert (units, wide.target.name) == (["WordSerialMultiplier"] * 2 + ["ModularAdder"] * 2, "xc7")
    assert 0 < wide.dsp_count <= 4

    fused = get_core(str(PINNED / "version1-fused.toml"))
    assert (fused.machine.datapath, fused.machine.inverters, fused.curve.i2) == ("fused", 1, -4)
    assert fused.multiplier.parts[-1].pe_latency == 3

    serial = build_core(SQUARE, core=PINNED / "version1-serial.toml")
    assert (serial.info.modulus, serial.multiplier.word_width, serial.curve) == (2**61 - 1, 32, None)
    assert core_from_image(serial.image, core=PINNED / "version1-serial.toml").info == serial.info


@pytest.mark.parametrize("name", CORE_NAMES)
def test_a_preset_comes_back_as_it_was_written(name, path):
    core = get_core(name, None if name.startswith(("x", "few")) else TOY_CURVE, "xc7")
    write_core_file(core, path)
    assert get_core(path).description == core.description


def test_a_curve_of_ones_own_and_any_name_are_stored_whole(path):
    derived = Curve.from_seed("BN", -0x29, xi=(3, 1))
    curve = Curve.from_seed("BN", -0x29, xi=(3, 1), g1=(derived.g1[0], derived.p - derived.g1[1]))
    core = compose("serial", name='"]\\ é = \N{ROCKET} #', curve=curve, target="xc7", queue_depth=3)
    write_core_file(core, path)
    assert get_core(path).description == core.description


def test_a_short_file_changes_a_preset_and_arguments_change_the_file(path):
    path.write_text(
        f'core = "Balanced"\nmultiplier = "qpmm"\ncurve = "{TOY_CURVE}"\nentries = "products, groups"'
    )
    assert (
        get_core(path).description
        == get_core("balanced", TOY_CURVE, multiplier="qpmm", entries="products,groups").description
    )
    changes = {"multiplier": "word-serial", "dsp_budget": 2, "entries": ["pairing"]}
    assert (
        get_core(path, "bn:7", "xc7", **changes).description
        == get_core("balanced", "bn:7", "xc7", **changes).description
    )


def test_code_is_not_stored(path):
    own_unit = compose("wide", multiplier=SystolicMultiplier(modulus=get_curve(TOY_CURVE).p), curve=TOY_CURVE)
    for core in (own_unit, build_core(SQUARE, 101)):
        with pytest.raises(UsageError, match="holds no code"):
            write_core_file(core, path)
    assert not path.exists()


@pytest.mark.parametrize(
    ("lines", "reason"),
    [
        ("dsp-budget = 3", "unknown key 'dsp-budget'; did you mean 'dsp_budget'?"),
        ("version = 2\nnovelty = 1", "has version 2, and this release reads version 1"),
        ("dsp_budget = 2.5", "dsp_budget must be an integer, not 2.5"),
        ("min_interval = 1000000000", "min_interval must be from 0 to 1,000,000"),
        ('loadable = "yes"', "loadable must be true or false"),
        ("entries = [1]", "entries takes a name"),
        ("target = xc7", "the target needs plain quotes"),
        ('name = "a\\nb"', "printable characters"),
        ('datapath = "wide"', "one of the lines"),
        ('curve = "other.toml"', "stands alone"),
        ('modulus = "big"', "cannot read the modulus 'big'"),
        ('[curve]\nfamily = "BN"\nseed = 7\ntarget = "xc7"', "under [curve], unknown key 'target'"),
        ('family = "BN"\nseed = 7', "give a curve file with --curve"),
        ("adders = 9", "adders must be at most 4"),
        pytest.param("#" * 70_000, "larger than 64 KiB", id="large"),
    ],
)
def test_a_wrong_file_is_refused_by_its_name(lines, reason, path):
    path.write_text(f'core = "balanced"\n{lines}')
    with pytest.raises(InputError, match=f"^{re.escape(str(path))}: .*{re.escape(reason)}"):
        get_core(path)

"""Images that release 15f416e wrote still open, and give the same results."""

import json
import lzma
import random
from pathlib import Path

import pytest

from amaranth_pairing.compiler import read_image, run_model
from amaranth_pairing.compiler.image_version1 import UNRECORDED, description_of, migrated_machine
from amaranth_pairing.cores import CORE_NAMES, build_core, compose, core_from_image, get_core
from amaranth_pairing.curves import get_curve
from amaranth_pairing.host import KeyAgreement, connect
from tests.cores.lock_step import run_on_rtl
from tests.formulas.test_functions import expected
from tests.known import TOY_CURVE, known_cases
from tests.ladder.reference import RFC_VECTORS

IMAGES = Path(__file__).parent / "images"
MACHINES = [json.loads(line) for line in (Path(__file__).parent / "machines.jsonl").read_text().splitlines()]
LONG = ("lightweight", "few-dsp", "few-dsp-serial", "programmable")
LADDERS = [name for name in CORE_NAMES if name.startswith("x")]


def preset_core(name, tmp_path):
    (tmp_path / "image.json").write_bytes(lzma.decompress((IMAGES / f"{name}.json.xz").read_bytes()))
    return core_from_image(read_image(tmp_path / "image.json"))


@pytest.mark.parametrize(
    "row",
    [
        pytest.param(
            row, marks=[] if row["target"] == "xc7" and row["curve"] != "bls24-318" else pytest.mark.slow
        )
        for row in MACHINES
    ],
    ids=lambda row: f"{row['core']}-{row['curve']}-{row['target']}",
)
def test_every_machine_that_an_image_describes_can_still_be_built(row):
    if description := description_of(row["core"], row["target"]):
        machine = compose(**description, curve=row["curve"]).machine
    else:
        machine = get_core(row["core"], row["curve"], row["target"]).machine
    recorded = {key: value for key, value in machine.describe().items() if key not in UNRECORDED}
    assert recorded == migrated_machine(row["machine"])


@pytest.mark.parametrize(
    "name", ["balanced", "few-dsp", "lightweight", "programmable", "throughput", "x25519"]
)
def test_a_users_program_on_the_rtl(name):
    image = read_image(IMAGES / f"version1-{name}.json")
    core = core_from_image(image)
    assert core_from_image(image, core=name).machine == core.machine
    assert core.built_in == ()
    right = list(expected(99, 3, core.info.modulus).values())
    assert run_on_rtl(core, [(99, 3)], "mixed") == [(right, 0)]


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name in LONG)) for name in CORE_NAMES]
)
def test_a_presets_program_in_the_model(name, tmp_path):
    core = preset_core(name, tmp_path)
    if name in LADDERS:
        k, u, right = (
            int.from_bytes(bytes.fromhex(text), "little") for text in RFC_VECTORS[core.curve.function][0]
        )
        source = random.Random(name)
        draws = iter(lambda: source.randrange(1, core.curve.p // 2), None)
        run = run_model(core.program, core.curve.function, {"k": k, "u": u}, randomness=draws)
        assert run.outputs == {"result": right}
    else:
        P, Q, right = known_cases(core.curve.name)[1]
        operands = dict(zip(core.info.entry("pairing").inputs, [*P, 0, *Q, 0], strict=True))
        assert tuple(run_model(core.program, "pairing", operands).outputs.values()) == right
    assert core.built_in == core.image.entry_names


@pytest.mark.slow
@pytest.mark.verilator
@pytest.mark.parametrize("name", CORE_NAMES)
def test_a_presets_program_on_the_rtl(name, tmp_path):
    core = preset_core(name, tmp_path)
    with connect(core) as driver:
        if name in LADDERS:
            k, u, right = map(bytes.fromhex, RFC_VECTORS[core.curve.function][0])
            assert KeyAgreement(driver).multiply(k, u).value == right
        else:
            P, Q, right = known_cases(core.curve.name)[1]
            assert driver.pairing(P, Q).value == right


def test_the_changelogs_options_give_the_earlier_balanced_machine():
    image = read_image(IMAGES / "version1-balanced.json")
    options = {"multiplier": "montgomery", "terms": 2, "units": []}
    core = build_core([], image.modulus, core="balanced", target=image.target, **options).with_image(image)
    assert core.machine == core_from_image(image).machine


def test_the_scalars_become_secret_and_nothing_is_lost(tmp_path):
    """It holds `g1-multiply` and `g1-affine` of the toy curve."""
    path, curve = IMAGES / "version1-scalars.json", get_curve(TOY_CURVE)
    image = read_image(path)
    limbs = {f"k{n}": 2 * (n == 0) for n in range(11)}
    assert [entry.secrets for entry in image.entries] == [tuple(limbs), ()]

    stored, rewritten = json.loads(path.read_bytes()), json.loads(image.to_bytes())
    for entry in rewritten["entries"]:
        del entry["secrets"]
    changed = {key for key in stored if stored[key] != rewritten[key]}
    assert changed == {"version", "checksum", "machine", "machine_identity"}
    assert stored["machine"].items() <= rewritten["machine"].items()
    (tmp_path / "again.json").write_bytes(image.to_bytes())
    assert read_image(tmp_path / "again.json") == image

    (x, y), p = curve.g1, curve.p
    program = core_from_image(image).program
    e0, _, e2 = run_model(program, "g1-multiply", {"f0": x, "f1": y, "f2": 1, **limbs}).outputs.values()
    slope = 3 * x * x * pow(2 * y, -1, p)
    assert e0 * pow(e2, -1, p) % p == (slope * slope - 2 * x) % p

"""Fit the LUT costs of `explore` to estimate_samples.csv, and print the errors of its estimates.

With --synthesise, the samples are first measured anew, which is slow. Only those marked `fit` are fitted.
"""

import csv
import io
import sys
from pathlib import Path

from amaranth_pairing._files import replace_file
from amaranth_pairing.arithmetic import MultiplierConfig
from amaranth_pairing.cores import CORE_NAMES, NamedCore, get_core
from amaranth_pairing.curves import CURVE_NAMES, get_curve
from amaranth_pairing.curves.seeds import parse_seed
from amaranth_pairing.explore import build
from amaranth_pairing.explore.datapaths import traits_of
from amaranth_pairing.explore.jobs import Subject, compiled, estimate
from amaranth_pairing.flow import report
from amaranth_pairing.targets import get_target

SAMPLES = Path(__file__).with_name("estimate_samples.csv")
Sample = dict[str, str]


def read_samples() -> list[Sample]:
    with SAMPLES.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def hardware_of(sample: Sample) -> tuple[NamedCore | MultiplierConfig, Subject]:
    """A sample's design is a preset's name or one of `explore`. Its modulus may be a curve's."""
    design, target = sample["design"], sample["target"]
    if modulus := sample["modulus"]:
        prime = get_curve(modulus).p if modulus in CURVE_NAMES else parse_seed(modulus)
        return build(design, modulus=prime, target=target), Subject(None, prime, target)
    curve = get_curve(sample["curve"])
    core = (
        get_core(design, curve, target) if design in CORE_NAMES else build(design, curve=curve, target=target)
    )
    return core, Subject(curve, curve.p, target)


def errors_of(sample: Sample) -> dict[str, float]:
    """The estimate's relative error, for each figure that the sample has."""
    estimated = vars(estimate(*hardware_of(sample)))
    measured = {name: int(sample[name] or 0) for name in ("cycles", "luts", "dsps", "brams")}
    return {name: estimated[name] / figure - 1 for name, figure in measured.items() if figure}


def error_sizes(samples: list[Sample]) -> dict[tuple[str, str], list[float]]:
    """By the figure and by the samples' use, which is "fit" or "check"."""
    errors: dict[tuple[str, str], list[float]] = {}
    for sample in samples:
        for name, error in errors_of(sample).items():
            errors.setdefault((name, sample["use"]), []).append(abs(error))
    return errors


def fitted_costs(samples: list[Sample]) -> dict[str, float]:
    """Non-negative least squares on the relative errors."""
    from scipy.optimize import nnls

    rows: list[tuple[dict[str, float], int]] = []
    for sample in samples:
        hardware, _ = hardware_of(sample)
        terms = hardware.area if isinstance(hardware, MultiplierConfig) else traits_of(hardware.machine).area
        rows.append(({term.name: term.amount for term in terms}, int(sample["luts"])))
    names = sorted({name for parts, _ in rows for name, count in parts.items() if count})
    costs, _ = nnls([[parts.get(name, 0) / luts for name in names] for parts, luts in rows], [1] * len(rows))
    return {name: float(f"{cost:.3g}") for name, cost in zip(names, costs, strict=True)}


def synthesise(samples: list[Sample]) -> None:
    for sample in samples:
        hardware, _ = hardware_of(sample)
        if sample["cycles"] and not isinstance(hardware, MultiplierConfig):
            sample["cycles"] = str(compiled(hardware).cycles)
        if sample["luts"]:
            used = vars(report(hardware.create(), target=sample["target"]))
            sample.update({name: str(used[name]) for name in ("luts", "dsps", "brams")})
        print(*sample.values(), file=sys.stderr)
    table = io.StringIO()
    writer = csv.DictWriter(table, list(samples[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(samples)
    replace_file(SAMPLES, table.getvalue().encode())


def main() -> None:
    samples = read_samples()
    if "--synthesise" in sys.argv[1:]:
        synthesise(samples)
    fitted = [sample for sample in samples if sample["use"] == "fit" and sample["luts"]]
    narrow, wide = (
        fitted_costs([sample for sample in fitted if get_target(sample["target"]).lut_inputs == inputs])
        for inputs in (4, 6)
    )
    for name in sorted(narrow | wide):
        print(f"{name}: {narrow.get(name, 0), wide.get(name, 0)}")
    for (name, use), sizes in sorted(error_sizes(samples).items()):
        print(
            f"{name}, {use}: {len(sizes)} samples, mean {sum(sizes) / len(sizes):.1%}, worst {max(sizes):.1%}"
        )


if __name__ == "__main__":
    main()

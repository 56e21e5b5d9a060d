"""The names of an example's results. Two designs never share one."""

import argparse
from collections.abc import Iterator
from types import ModuleType

from amaranth_pairing.flow.naming import curve_label, fingerprint


def design_words(example: ModuleType, options: argparse.Namespace, core: object) -> Iterator[str]:
    """A word for each of the example's own options that makes `core` differ from its default one."""
    parser = argparse.ArgumentParser()
    example.add_options(parser)
    for key, default in vars(parser.parse_args([])).items():
        value = getattr(options, key)
        if value == default:
            continue
        if key == "curve" and (curve := getattr(core, "curve", None)):
            usual = example.make_core(argparse.Namespace(**vars(options) | {key: default}))
            if curve != usual.curve:
                yield curve_label(curve)
        else:
            yield key if value is True else f"{key}_{fingerprint(value)}"

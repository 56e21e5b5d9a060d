"""Plant each fault in a copy of the package, and check that its tests catch it.

The named tests must first pass in the copy. Each fault then gets a verdict:

  caught     a test failed on an assertion, or on the package's InputError or UsageError
  survived   the tests passed, so one is missing
  broken     any other ending, such as a crash or a timeout; it shows nothing about the tests

The exit status is 0 only if every fault is caught. The runner forks, and so does not run on Windows.
"""

import argparse
import sys
from collections.abc import Sequence

from tests.faults.runner import scratch_copy
from tests.faults.table import FAULTS, Fault


def check(faults: Sequence[Fault], seconds: float) -> int:
    """Prints a line for each fault. The exit status is 0 only if all are caught."""
    with scratch_copy() as scratch:
        tests = list(dict.fromkeys(test for fault in faults for test in fault.tests))
        if (sound := scratch.run(tests, seconds * len(faults))).kind != "passed":
            print(f"{scratch.log}\nThe tests must pass without a fault, but do not: {sound.detail}")
            return 2
        caught = 0
        for fault in faults:
            kind, detail = scratch.run_with(fault, seconds)
            caught += kind == "caught"
            word = "survived" if kind == "passed" else kind
            print(f"{word:9}{fault.name}: {detail or fault.meaning}", flush=True)
    print(f"{caught} of {len(faults)} faults were caught.")
    return int(caught < len(faults))


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m tests.faults",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="only faults whose name or file begins so")
    parser.add_argument("--list", action="store_true", help="show the faults, and run nothing")
    parser.add_argument("--timeout", type=float, default=300, metavar="SECONDS", help="for each fault")
    options = parser.parse_args()

    def named(fault: Fault, prefix: str) -> bool:
        return fault.name.startswith(prefix) or fault.file.startswith(prefix)

    for prefix in options.names:
        if not any(named(fault, prefix) for fault in FAULTS):
            parser.error(f"no fault's name or file begins with {prefix!r}")
    faults = [fault for fault in FAULTS if any(named(fault, prefix) for prefix in options.names or [""])]
    if not options.list:
        return check(faults, options.timeout)
    for fault in faults:
        print(f"{fault.name} ({fault.file}): {fault.meaning}")
    return 0


if __name__ == "__main__":
    sys.exit(main())

"""What `precompile` and `verify` share: a core for the curve that the input dictates."""

import argparse
import contextlib
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import cast

from amaranth_pairing.cores import NamedCore
from amaranth_pairing.cores.compose import find_curve
from amaranth_pairing.cores.core_file import is_core_file, read_core_file
from amaranth_pairing.errors import InputError, UsageError
from amaranth_pairing.host import ArrayDriver
from amaranth_pairing.host.operations import Operations
from amaranth_pairing.targets import FitError

from .connection import add_connection_options, check_connection_options, connect_from_options
from .design import Design, Job, add_design_options, choose


def add_protocol_options(parser: argparse.ArgumentParser) -> None:
    add_design_options(parser, default_curve="the input's; any other is refused")
    add_connection_options(parser)


def _core_for(design: Design, curve: str, job: Job) -> NamedCore:
    named = None if design.curve is None else find_curve(design.curve)
    if named is None and design.core and is_core_file(design.core):
        named = read_core_file(design.core).get("curve")
    if named not in (None, find_curve(curve)):
        raise UsageError(f"the input is for {curve}, and the design for another curve")
    try:
        return choose(replace(design, curve=curve), job)[0]
    except FitError:
        raise
    except InputError as error:  # the input is not at fault, which exit status 3 would say
        raise UsageError(f"the {design.core or 'chosen'} core is not for {curve}: {error}") from None


@contextlib.contextmanager
def driver_for(
    options: argparse.Namespace, curve: str, needs: tuple[str, ...], cores: int | None = None
) -> Iterator[Operations]:
    """A driver of the options' core, for work that `needs` those entry points. Its cycles are reported.

    With `cores` it is that of a simulated array.
    """
    check_connection_options(options)
    if cores is not None and options.port is not None:
        raise UsageError("--cores simulates an array, so it does not go with --port")
    core = _core_for(Design.of(options), curve, Job(needs=needs, cores=cores))

    def connect() -> Operations:
        if cores is None:
            return connect_from_options(core, options)
        return ArrayDriver(core, cores, engine=options.engine, vcd=options.vcd)

    with contextlib.ExitStack() as stack:
        driver = _LateDriver(core, cores or 1, lambda: stack.enter_context(connect()))
        yield cast(Operations, driver)
        print(f"cycles: {driver.cycles_spent}", file=sys.stderr)


class _LateDriver:
    """Connects at the first computation. That may build a model, which bad input should not wait for."""

    def __init__(self, core: NamedCore, cores: int, connect: Callable[[], Operations]) -> None:
        self.core, self.width, self._connect = core, cores * core.info.lanes, connect
        self._driver: Operations | None = None

    @property
    def cycles_spent(self) -> int:
        return 0 if self._driver is None else self._driver.cycles_spent

    def __getattr__(self, name: str) -> object:
        if self._driver is None:
            self._driver = self._connect()
        return getattr(self._driver, name)

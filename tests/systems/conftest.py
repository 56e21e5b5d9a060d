import contextlib
import functools

import pytest

from amaranth_pairing.cli import main
from amaranth_pairing.cores import get_core
from amaranth_pairing.host.simulated import SimulatedTransport
from tests.known import TOY_CURVE
from tests.systems.c_driver import CDriver
from tests.systems.c_verifier import CVerifier


def _exported(tmp_path_factory, bus):
    folder = tmp_path_factory.mktemp(bus) / "gateware"
    assert main(["export", "--curve", TOY_CURVE, "--bus", bus, "--name", "pairing", "-o", str(folder)]) == 0
    return folder


@pytest.fixture(scope="session")
def axi_export(tmp_path_factory):
    return _exported(tmp_path_factory, "axi")


@pytest.fixture(scope="session")
def wishbone_export(tmp_path_factory):
    return _exported(tmp_path_factory, "wishbone")


@pytest.fixture
def connect(tmp_path_factory):
    with contextlib.ExitStack() as stack:

        def driver_for(core, known=None, *, bus=None, engine="amaranth"):
            bus = bus or stack.enter_context(contextlib.closing(SimulatedTransport(core, engine=engine)))
            return CDriver(core, known, tmp_path_factory.mktemp("driver"), bus)

        yield driver_for


@pytest.fixture(scope="session")
def verifier_for(tmp_path_factory):
    """The C driver of a curve's default core, on the simulation model that other tests use too."""
    with contextlib.ExitStack() as stack:

        @functools.cache
        def verifier(curve):
            core = get_core("balanced", curve)
            bus = stack.enter_context(contextlib.closing(SimulatedTransport(core)))
            return CVerifier(core, tmp_path_factory.mktemp("verifier"), bus)

        yield verifier

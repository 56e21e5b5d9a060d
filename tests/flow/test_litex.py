"""Where `add_to` puts a core when it is given no origin."""

import runpy

from litex.build.generic_platform import Pins
from litex.build.io import CRG
from litex.build.sim import SimPlatform
from litex.soc.integration.soc_core import SoCMini
from litex.soc.interconnect import wishbone

from amaranth_pairing.flow import export
from tests.bus.stand_in import AdderCore
from tests.flow.test_export import SUM


def test_cores_without_an_origin_keep_clear_of_the_csrs_and_of_each_other(tmp_path):
    export(AdderCore(), tmp_path, SUM, bus="wishbone", name="adder")
    add_to = runpy.run_path(tmp_path / "adder_litex.py")["add_to"]
    # The wider CSR space reaches beyond the first place that a core could have.
    for csr_address_width in (14, 18):
        platform = SimPlatform("SIM", [("clk", 0, Pins(1))])
        soc = SoCMini(platform, 50e6, csr_address_width=csr_address_width)
        soc.crg = CRG(platform.request("clk"))
        soc.bus.add_master("host", wishbone.Interface(data_width=32, address_width=32, addressing="word"))
        add_to(soc, "first")
        add_to(soc, "second")
        soc.finalize()
        csr, first, second = (soc.bus.regions[name] for name in ("csr", "first", "second"))
        assert csr.origin + csr.size <= first.origin <= second.origin - first.size

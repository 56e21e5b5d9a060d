import os

import pytest
import serial

from amaranth_pairing.host.port import SerialTransport


@pytest.fixture
def port():
    master, slave = os.openpty()
    yield os.ttyname(slave)
    os.close(master)
    os.close(slave)


# A port without the setting, a system without it, and one on which pyserial lacks the call.
@pytest.mark.parametrize("refusal", [None, ValueError, NotImplementedError, AttributeError])
def test_low_latency_is_asked_for_and_not_needed(port, monkeypatch, refusal):
    asked = []

    def ask(self, setting):
        asked.append((self.is_open, setting))
        if refusal:
            raise refusal

    monkeypatch.setattr(serial.Serial, "set_low_latency_mode", ask)
    SerialTransport(port).close()
    assert asked == [(True, True)]

"""A core's registers behind a serial port, as docs/interfaces.md describes.

protocol.py   the constants that the host shares
uart.py       bits to bytes, and back
framing.py    bytes to frames, and back
link.py       requests to accesses on the register bus
bridge.py     all of these with a core

The Python driver groups up to 120 requests or 4,096 bytes, which is enough for 50 operands of 381 bits. It
asks for low latency where the system offers that, as Linux does. tests/host/test_round_trips.py counts its
round trips:

connecting                                                                    1
a start: the operands, the start, then the status with the results            3
each further lane in use, and the first start on a core with lanes            1 more
a start on the programmable core, which is first asked for its program        1 more
a start whose first poll is early, from which the driver learns the clock     1 more
the two aborts around a run with secrets                                      at least 4 more
random words, queued instructions and the words of a program                  1 per burst of up to 63
"""

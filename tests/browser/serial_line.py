"""Prints the name of a new pseudo-terminal, and sends standard input through it until that ends."""

import os
import sys
import tty

master, slave = os.openpty()
tty.setraw(slave)
print(os.ttyname(slave), flush=True)
with open(master, "wb") as port:
    while chunk := os.read(sys.stdin.fileno(), 1 << 16):
        port.write(chunk)
        port.flush()

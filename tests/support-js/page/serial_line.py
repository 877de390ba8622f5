"""Prints the name of a new pseudo-terminal, and sends standard input through it until that ends."""

import fcntl
import os
import signal
import sys
import termios
import tty

master, slave = os.openpty()
tty.setraw(slave)


def unlock(*_):
    """A real port stops being exclusive at its last close. Only root could open this one again."""
    fcntl.ioctl(slave, termios.TIOCNXCL)
    print("unlocked", flush=True)


signal.signal(signal.SIGUSR1, unlock)
print(os.ttyname(slave), flush=True)
with open(master, "wb") as port:
    while chunk := os.read(sys.stdin.fileno(), 1 << 16):
        port.write(chunk)
        port.flush()

"""A GDB server on loopback, which can do all that GDB's manual lets one do, and worse."""

import re
import socket
import threading


def packet(data, start=b"$"):
    return start + data + b"#%02x" % (sum(data) % 256)


def with_runs(data):
    """The counts 6 and 7 would be `#` and `$`."""
    run = lambda found: found[1] + b"*" + bytes([len(found[0]) - 1 + 29])  # noqa: E731
    return re.sub(rb"(.)(?:\1{8,97}|\1{3,5})", run, data)


class GdbServer:
    """`memory` has bytes by their address. Subclasses change `greeting`, `features` and `reply`."""

    greeting, features = b"", b"qXfer:features:read+;PacketSize=190"

    def __init__(self, memory):
        self.memory, self.requests = memory, []
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self.listener.getsockname()[1]}"
        self.thread = threading.Thread(target=self.serve, daemon=True)
        self.thread.start()

    def serve(self):
        with self.listener, self.listener.accept()[0] as link, link.makefile("rb") as incoming:
            try:
                link.sendall(self.greeting)
                while sign := incoming.read(1):
                    if sign == b"$":
                        data = b"".join(iter(lambda: incoming.read(1).strip(b"#"), b""))
                        assert packet(data).endswith(incoming.read(2))
                        self.requests.append(data)
                        link.sendall(self.reply(data))
                    elif sign != b"+":
                        self.requests.append(sign)
                        link.sendall(self.reply(sign))
            except ConnectionError:
                pass

    def read(self, address, count):
        for start, held in self.memory.items():
            if start <= address < start + len(held):
                return held[address - start :][:count].hex().encode()
        return b"E14"

    def data(self, request):
        if request.startswith(b"m"):
            address, count = (int(number, 16) for number in request[1:].split(b","))
            assert 2 * count + 4 <= 0x190
            return self.read(address, count)
        # Some servers hang up on one that names no feature.
        assert request != b"qSupported"
        return self.features if request.startswith(b"qSupported:") else b""

    def reply(self, request):
        return b"+" + (b"" if request == b"c" else packet(self.data(request)))

    def others(self):
        """The requests that do more than read."""
        self.thread.join(10)
        return [its for its in self.requests if not its.startswith((b"m", b"-", b"qSupported:"))]

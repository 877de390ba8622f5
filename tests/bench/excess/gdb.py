"""GDB servers on loopback, most of which never give what is asked for."""

import itertools
import socket
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from .case import MIB, Excess
from .firmware import BUFFER_ADDRESS, buffer, firmware

SNAPSHOT = "hw-bridge snapshot --elf @/a.elf -o @/out --gdb"
USUAL_PACKETS = 200


def packet(data: bytes, start: bytes = b"$") -> bytes:
    return start + data + b"#%02x" % (sum(data) % 256)


@dataclass
class Server:
    name: str
    # What it sends for a request to read so many bytes from this offset in the buffer.
    reply: Callable[[int, int], Iterable[bytes]]
    message: str
    pause: float = 0
    buffer_bytes: int = MIB

    @contextmanager
    def running(self) -> Iterator[Excess]:
        with socket.create_server(("127.0.0.1", 0)) as listener:
            threading.Thread(target=self.serve, args=[listener], daemon=True).start()
            command = f"{SNAPSHOT} 127.0.0.1:{listener.getsockname()[1]}"
            files = {"a.elf": firmware(buffer_bytes=self.buffer_bytes)}
            yield Excess(self.name, lambda: files, self.message, command)

    def serve(self, listener: socket.socket) -> None:
        with suppress(OSError), listener.accept()[0] as link:
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            received = b""
            while more := link.recv(4096):
                request, is_whole, rest = (received + more).partition(b"#")
                received = rest if is_whole else request
                for piece in self.answer(request.partition(b"$")[2]) if is_whole else []:
                    link.sendall(piece)
                    time.sleep(self.pause)

    def answer(self, request: bytes) -> Iterable[bytes]:
        if not request.startswith(b"m"):
            return [b"+" + packet(b"PacketSize=1000")]
        address, count = (int(number, 16) for number in request[1:].split(b","))
        return self.reply(address - BUFFER_ADDRESS, count)


def sound_server(packets: int) -> Server:
    memory = buffer(packets)

    def reply(offset: int, count: int) -> list[bytes]:
        return [b"+" + packet(memory[offset : offset + count].hex().encode())]

    return Server("", reply, "", buffer_bytes=len(memory))


def endless(piece: bytes, first: bytes = b"+") -> Callable[[int, int], Iterable[bytes]]:
    return lambda *_: itertools.chain([first], itertools.repeat(piece))


SERVERS = [
    Server("Buffer behind GDB", endless(b""), "64 MiB", buffer_bytes=64 * MIB + 1),
    Server("An endless reply", endless(b"0" * 4096, b"+$"), "64 KiB"),
    Server("Runs in a reply", lambda *_: [b"+" + packet(b"0*~" * 20_000)], "64 KiB"),
    Server("A reply that trickles", endless(b"0", b"+$"), "4 s", 0.1),
    Server("Endless console text", endless(packet(b"O" + b"41" * 100) * 10), "4 s", 0.001),
    Server("Endless notifications", endless(packet(b"Stop:T05", b"%") * 100), "4 s", 0.001),
    Server("A byte for each request", lambda *_: [b"+", packet(b"00")], "a second", 0.1),
]

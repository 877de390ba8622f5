"""Emulated boards on the guest's USB. Each can be plugged in, pulled, fed and listened to."""

import socket
import struct
from contextlib import suppress

from bench import PATIENCE, read
from guest import FTDI_SERIAL

GADGET = "/sys/kernel/config/usb_gadget/board"


class Ftdi:
    """QEMU's FT232, which is plugged in while its socket is connected."""

    selector = f"0403:6001:{FTDI_SERIAL}"

    def __init__(self, guest):
        self.guest, self.line, self.commands = guest, None, b""

    def plug(self):
        self.line = socket.socket(socket.AF_UNIX)
        self.line.connect(str(self.guest.ftdi_socket))

    def unplug(self):
        self.line.close()
        self.guest.wait_for("! grep -qs 0403 /sys/bus/usb/devices/*/idVendor")

    remove = unplug

    def send(self, data):
        self.line.settimeout(PATIENCE)
        self.line.sendall(data)

    def heard(self):
        self.line.setblocking(False)
        with suppress(BlockingIOError):
            self.commands += self.line.recv(4096)
        return self.commands


class Gadget:
    """The guest's kernel plays the device too, on a high-speed loopback controller."""

    selector = "1209:0001:BOARD7"

    def __init__(self, guest, function, product="Trace unit"):
        self.guest, self.function = guest, function
        (guest.share / "product").write_text(product)
        (guest.share / "heard").write_bytes(b"")
        for command in [
            f"mkdir {GADGET} && cd {GADGET}",
            f"mkdir strings/0x409 configs/c.1 functions/{function}",
            "echo 0x1209 >idVendor && echo 0x0001 >idProduct",
            "echo BOARD7 >strings/0x409/serialnumber",
            'echo "$(cat /share/product)" >strings/0x409/product',
            f"ln -s functions/{function} configs/c.1 && cd /share",
        ]:
            guest.run(command)

    def plug(self):
        self.guest.run(f"echo dummy_udc.0 >{GADGET}/UDC")
        self.guest.wait_for("grep -qs v1209p0001 /sys/bus/usb/devices/*/modalias")

    def unplug(self):
        self.guest.attempt(f"echo >{GADGET}/UDC")
        self.guest.wait_for("! grep -qs 1209 /sys/bus/usb/devices/*/idVendor")
        self.guest.attempt('[ -z "$listener" ] || { kill $listener; wait $listener; }; listener=')

    def remove(self):
        self.unplug()
        self.release()
        self.guest.run(f"cd {GADGET} && rm configs/c.1/{self.function}")
        self.guest.run(f"rmdir configs/c.1 functions/* strings/* && cd /share && rmdir {GADGET}")

    def release(self):
        pass

    def listen(self, path):
        self.guest.run(f"dd if={path} bs=512 >>heard 2>/dev/null & listener=$!")

    def write(self, path, data, then="true"):
        (self.guest.share / "sent").write_bytes(data)
        self.guest.run(f"dd if=sent of={path} bs=16384 && {then}")

    def heard(self):
        return read(self.guest.share / "heard")


class VendorBulk(Gadget):
    """Like Zephyr's: IN and OUT endpoints, and no empty packet to end a transfer."""

    def __init__(self, guest, **names):
        super().__init__(guest, "ffs.trace", **names)
        (guest.share / "descriptors").write_bytes(self.descriptors())
        (guest.share / "strings").write_bytes(struct.pack("<4I", 2, 16, 0, 0))
        guest.run("mount -t functionfs trace /ffs && exec 3<>/ffs/ep0")
        guest.run("dd if=descriptors >&3 && dd if=strings >&3")

    @staticmethod
    def descriptors():
        """In FunctionFS's second format, for full and high speed."""
        body = struct.pack("<2I", 3, 3)
        for packet_size in 64, 512:
            body += bytes([9, 4, 0, 0, 2, 0xFF, 0, 0, 0])
            for address in 0x81, 0x02:
                body += struct.pack("<4BHB", 7, 5, address, 2, packet_size, 0)
        return struct.pack("<3I", 3, 12 + len(body), 3) + body

    def plug(self):
        super().plug()
        self.listen("/ffs/ep2")

    def release(self):
        self.guest.run("exec 3>&- && umount /ffs")

    def send(self, data):
        self.write("/ffs/ep1", data)

    def trickle(self, data):
        (self.guest.share / "sent").write_bytes(data)
        one = "dd of=/ffs/ep1 bs=512 count=1 status=none"
        self.guest.run(f"for _ in $(seq {len(data) // 512}); do {one}; usleep 5000; done <sent")

    def send_and_unplug(self, data):
        self.write("/ffs/ep1", data, then=f"echo >{GADGET}/UDC")
        self.unplug()


class Acm(Gadget):
    def __init__(self, guest):
        super().__init__(guest, "acm.0")

    def plug(self):
        super().plug()
        self.guest.run("exec 3<>/dev/ttyGS0 && stty raw -echo <&3")
        self.listen("/dev/ttyGS0")

    def unplug(self):
        super().unplug()
        self.guest.run("exec 3>&-")

    def send(self, data):
        self.write("/dev/ttyGS0", data)

"""Debian's kernel under QEMU, with a real USB stack, the real hw-bridge and a shell."""

import re
import socket
import stat
import subprocess
from contextlib import contextmanager
from pathlib import Path

from bench import BIN, PATIENCE, ROOT, qemu, read, wait_until

MODULES = "virtio_pci 9pnet_virtio 9p xhci_pci ftdi_sio cdc_acm dummy_hcd usb_f_fs usb_f_acm"
FTDI_SERIAL = "RIG1"
DONE = b"-- exit status "
INIT = f"""#!/bin/busybox sh
/bin/busybox --install -s /bin
mkdir /proc /sys /share /ffs
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
for module in /modules/*; do insmod $module; done
mount -t configfs configfs /sys/kernel/config
mount -t 9p -o trans=virtio,msize=262144 share /share
cd /share
exec </dev/ttyS1 >/dev/ttyS1 2>&1
stty raw -echo
echo "{DONE.decode()}0"
while read -r line; do
    eval "$line" </dev/null
    echo "{DONE.decode()}$?"
done
"""


def modules_in_order():
    files = {path.stem.replace("-", "_"): path for path in ROOT.glob("lib/modules/**/*.ko")}
    ordered = {}

    def add(name):
        code = files[name].read_bytes()
        needs = re.search(rb"\0depends=([^\0]*)", code)[1].decode().replace("-", "_")
        for need in filter(None, needs.split(",")):
            add(need)
        ordered.setdefault(name, code)

    for name in MODULES.split():
        add(name)
    return ordered


def initramfs():
    """A cpio archive in the `newc` format."""
    program = BIN / "hw-bridge"
    libraries = re.findall(r"(/\S+) \(0x", subprocess.check_output(["ldd", program], text=True))
    files = {
        "init": INIT.encode(),
        "etc/passwd": b"root:x:0:0::/:/bin/sh\nuser:x:1000:1000::/:/bin/sh\n",
        "etc/group": b"root:x:0:\nuser:x:1000:\n",
        "bin/busybox": (ROOT / "bin/busybox").read_bytes(),
        "bin/hw-bridge": program.read_bytes(),
        **{path[1:]: Path(path).read_bytes() for path in libraries},
    }
    for index, (name, code) in enumerate(modules_in_order().items()):
        files[f"modules/{index:02}-{name}.ko"] = code
    folders = sorted({str(folder) for path in files for folder in Path(path).parents})
    entries = [(folder, stat.S_IFDIR, b"") for folder in folders]
    entries += [(path, stat.S_IFREG, data) for path, data in files.items()]
    archive = bytearray()
    for inode, (path, kind, data) in enumerate([*entries, ("TRAILER!!!", 0, b"")]):
        fields = [inode, kind | 0o755, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(path) + 1, 0]
        header = "070701" + "".join(f"{field:08x}" for field in fields) + path + "\0"
        for part in header.encode(), data:
            archive += part
            archive += bytes(-len(archive) % 4)
    return archive


class Guest:
    """Its working directory is the host's `share`."""

    def __init__(self, folder, shell):
        self.share, self.ftdi_socket, self.shell = folder / "share", folder / "ftdi", shell

    def attempt(self, command):
        """The exit status and the output."""
        self.shell.write(command.encode() + b"\n")
        self.shell.flush()
        return self.reply()

    def run(self, command):
        status, output = self.attempt(command)
        assert status == 0, f"{command}: {output}"
        return output

    def wait_for(self, command):
        wait_until(lambda: self.attempt(command)[0] == 0, lambda: f"never true: {command}")

    def reply(self):
        output = b""
        while DONE not in output:
            line = self.shell.readline()
            assert line, f"the guest died after {output}"
            output += line
        text, _, status = output.rpartition(DONE)
        return int(status), text.decode(errors="replace")


@contextmanager
def boot(folder):
    (folder / "share").mkdir()
    (folder / "initramfs").write_bytes(initramfs())
    (kernel,) = ROOT.glob("boot/vmlinuz-*")
    arguments = f"""
        -m 512 -initrd initramfs -serial file:console -serial unix:shell
        -virtfs local,path=share,mount_tag=share,security_model=none
        -device qemu-xhci -chardev socket,id=ftdi,path=ftdi,server=on,wait=off
        -device usb-serial,chardev=ftdi,serial={FTDI_SERIAL},always-plugged=off
    """.split()
    arguments += ["-kernel", kernel, "-append", "console=ttyS0 quiet panic=-1 mitigations=off"]
    with socket.create_server(str(folder / "shell"), family=socket.AF_UNIX) as server:
        server.settimeout(PATIENCE)
        with qemu("x86_64", *arguments, cwd=folder), server.accept()[0] as connection:
            connection.settimeout(PATIENCE)
            guest = Guest(folder, connection.makefile("rwb"))
            try:
                guest.reply()
            except (AssertionError, TimeoutError) as error:
                raise AssertionError(read(folder / "console").decode(errors="replace")) from error
            yield guest

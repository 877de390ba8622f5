#!/bin/sh
# Unpacks QEMU, Debian's kernel and an Arm compiler into a folder. Nothing is installed: QEMU's
# packages can conflict with a machine's own, and a kernel's would change how it boots.
set -eu

mkdir -p "$1"
cd "$1"
apt="apt-get -qq -o Dir::State::Lists=$PWD/lists -o Dir::Cache=$PWD/cache -o APT::Sandbox::User=$(id -un)"
mkdir -p lists/partial cache/archives/partial packages root
$apt update

kernel=$(apt-cache -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD/cache" \
	depends linux-image-amd64 | sed -n 's/^ *Depends: //p')
wanted='qemu-system-x86 qemu-system-arm qemu-system-common qemu-system-data seabios busybox-static
	gcc-arm-none-eabi binutils-arm-none-eabi'
# shellcheck disable=SC2086 # These are lists of words.
{
	missing=$($apt install --simulate --no-install-recommends $wanted | awk '/^Inst/ { print $2 }')
	packages=$(printf '%s\n' $wanted $missing $kernel | sort -u)
	(cd packages && $apt download $packages)
}

# Of the kernel's and the compiler's 800 MB, only a little is needed.
for package in packages/*.deb; do
	case $package in
	*/linux-image-*)
		dpkg-deb --fsys-tarfile "$package" | tar -x -C root --wildcards './boot/vmlinuz-*' \
			'*/drivers/usb/*' '*/drivers/virtio/*' '*/net/9p/*' '*/fs/9p/*' '*/fs/netfs/*' \
			'*/fs/fscache/*' '*/fs/configfs/*' &
		;;
	*/gcc-arm-none-eabi_*)
		dpkg-deb --fsys-tarfile "$package" | tar -x -C root --exclude '*/thumb/v8*' \
			--exclude '*/thumb/v7[+e]*' --exclude '*/thumb/v7-[ar]*'
		;;
	*) dpkg-deb --extract "$package" root ;;
	esac
done
wait
ls root/boot/vmlinuz-* >/dev/null
rm -r lists cache packages

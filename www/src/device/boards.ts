// The ports and devices that the user has let this page use.

export type Board = SerialPort | USBDevice;

/** A board cannot be sent to a worker, which has to find it in a list of its own. */
export interface BoardAddress {
  readonly label: string;
  /** Its index among the boards with the same label. */
  readonly index: number;
}

/** A bulk IN endpoint. */
export interface Pipe {
  readonly interfaceNumber: number;
  readonly setting: number;
  readonly input: number;
  readonly output: number | undefined;
  readonly packetSize: number;
}

const VENDOR_CLASS = 0xff;
const CDC_DATA_CLASS = 0x0a;
const FTDI = 0x0403;
/** From the FT232B to the X series, and the chips with Power Delivery. */
const FTDI_RELEASES = [
  0x400, 0x500, 0x600, 0x700, 0x800, 0x900, 0x1000, 0x2800, 0x2900, 0x3000, 0x3100, 0x3200, 0x3300,
  0x3600,
];
const FT60X = [0x601e, 0x601f];

export function canConnect(): boolean {
  return Boolean(navigator.serial ?? navigator.usb);
}

export async function grantedBoards(): Promise<Board[]> {
  // A browser policy may forbid only serial ports, or only USB.
  const lists = await Promise.allSettled([
    navigator.serial?.getPorts(),
    navigator.usb?.getDevices(),
  ]);
  return lists.flatMap((list): Board[] => (list.status === 'fulfilled' && list.value) || []);
}

export function isUsb(board: Board): board is USBDevice {
  return 'vendorId' in board;
}

/** Its `bcdDevice`. */
export function releaseOf(device: USBDevice): number {
  const { deviceVersionMajor, deviceVersionMinor, deviceVersionSubminor } = device;
  return (deviceVersionMajor << 8) | (deviceVersionMinor << 4) | deviceVersionSubminor;
}

/** Many boards give the chip ids of their own, but its release and its first interface stay. */
export function isFtdi(device: USBDevice): boolean {
  const first = settingsOf(device)[0]?.alternate;
  const [pipe] = pipesOf(device);
  return (
    device.vendorId === FTDI ||
    (FTDI_RELEASES.includes(releaseOf(device)) &&
      first?.interfaceSubclass === VENDOR_CLASS &&
      first.interfaceProtocol === VENDOR_CLASS &&
      pipe?.input === 1 &&
      pipe.output === 2)
  );
}

export function hex(number: number, digits: number): string {
  return number.toString(16).padStart(digits, '0');
}

function labelOf(board: Board): string {
  const ids = (vendor: number, product = 0) => `${hex(vendor, 4)}:${hex(product, 4)}`;
  if (isUsb(board)) {
    const { vendorId, productId, productName, serialNumber } = board;
    const words = [
      'USB',
      ids(vendorId, productId),
      productName,
      serialNumber && `(serial ${serialNumber})`,
    ];
    return words.filter(Boolean).join(' ');
  }
  // Browsers do not tell a port's name.
  const { usbVendorId, usbProductId } = board.getInfo();
  return usbVendorId === undefined
    ? 'Serial port'
    : `Serial port ${ids(usbVendorId, usbProductId)}`;
}

export function addressOf(board: Board, all: readonly Board[]): BoardAddress {
  const label = labelOf(board);
  return { label, index: all.filter((its) => labelOf(its) === label).indexOf(board) };
}

export function nameOf({ label, index }: BoardAddress): string {
  return index > 0 ? `${label} #${index + 1}` : label;
}

export async function boardAt(address: BoardAddress): Promise<Board> {
  const board = (await grantedBoards()).filter((its) => labelOf(its) === address.label)[
    address.index
  ];
  if (!board) throw new Error(`${nameOf(address)} is no longer connected.`);
  return board;
}

function settingsOf(device: USBDevice) {
  const { interfaces = [] } = device.configuration ?? device.configurations[0] ?? {};
  return interfaces.flatMap(({ interfaceNumber, alternates }) =>
    alternates.map((alternate) => ({ interfaceNumber, alternate })),
  );
}

/** Those of vendor-specific interfaces. The system's drivers have the others. */
export function pipesOf(device: USBDevice): Pipe[] {
  return settingsOf(device).flatMap(({ interfaceNumber, alternate }) => {
    if (alternate.interfaceClass !== VENDOR_CLASS) return [];
    const bulk = (direction: string) =>
      alternate.endpoints.filter(
        (its) => its.type === 'bulk' && its.direction === direction && its.packetSize > 0,
      );
    const outputs = bulk('out').map((its) => its.endpointNumber);
    return bulk('in').map(({ endpointNumber, packetSize }) => ({
      interfaceNumber,
      setting: alternate.alternateSetting,
      input: endpointNumber,
      output: outputs.includes(endpointNumber) ? endpointNumber : outputs[0],
      packetSize,
    }));
  });
}

/** Why nothing can be captured from it, if that is so. */
export function obstacleOf(device: USBDevice): string | undefined {
  if (device.vendorId === FTDI && FT60X.includes(device.productId)) {
    return 'This page cannot drive an FT600 or FT601. Use hw-bridge capture --usb --serve.';
  }
  if (pipesOf(device).length > 0) return undefined;
  return settingsOf(device).some(({ alternate }) => alternate.interfaceClass === CDC_DATA_CLASS)
    ? 'This device is a serial port. Add it as one.'
    : 'This device has no vendor-specific bulk IN endpoint.';
}

// The parts of Web Serial, WebUSB and the file pickers that are used. TypeScript declares none.

interface Navigator {
  readonly serial?: EventTarget & {
    getPorts(): Promise<SerialPort[]>;
    requestPort(): Promise<SerialPort>;
  };
  readonly usb?: EventTarget & {
    getDevices(): Promise<USBDevice[]>;
    requestDevice(options: { filters: [] }): Promise<USBDevice>;
  };
}

interface Window {
  showDirectoryPicker?(options: { mode: 'readwrite' }): Promise<FileSystemDirectoryHandle>;
  showSaveFilePicker?(options: { suggestedName: string }): Promise<FileSystemFileHandle>;
}

interface SerialPort {
  readonly readable: ReadableStream<Uint8Array> | null;
  readonly writable: WritableStream<Uint8Array> | null;
  getInfo(): { usbVendorId?: number; usbProductId?: number };
  open(options: {
    baudRate: number;
    flowControl: 'none' | 'hardware';
    bufferSize: number;
  }): Promise<void>;
  setSignals(signals: { dataTerminalReady: boolean; requestToSend?: boolean }): Promise<void>;
  close(): Promise<void>;
}

type USBStatus = 'ok' | 'stall' | 'babble';

interface USBEndpoint {
  readonly endpointNumber: number;
  readonly direction: 'in' | 'out';
  readonly type: 'bulk' | 'interrupt' | 'isochronous';
  readonly packetSize: number;
}

interface USBConfiguration {
  readonly configurationValue: number;
  readonly interfaces: readonly {
    readonly interfaceNumber: number;
    readonly alternates: readonly {
      readonly alternateSetting: number;
      readonly interfaceClass: number;
      readonly interfaceSubclass: number;
      readonly interfaceProtocol: number;
      readonly endpoints: readonly USBEndpoint[];
    }[];
  }[];
}

interface USBDevice {
  readonly vendorId: number;
  readonly productId: number;
  readonly productName: string | null;
  readonly serialNumber: string | null;
  readonly deviceVersionMajor: number;
  readonly deviceVersionMinor: number;
  readonly deviceVersionSubminor: number;
  readonly configuration: USBConfiguration | null;
  readonly configurations: readonly USBConfiguration[];
  open(): Promise<void>;
  close(): Promise<void>;
  selectConfiguration(value: number): Promise<void>;
  claimInterface(number: number): Promise<void>;
  selectAlternateInterface(number: number, setting: number): Promise<void>;
  clearHalt(direction: 'in' | 'out', endpoint: number): Promise<void>;
  controlTransferOut(setup: {
    requestType: 'vendor';
    recipient: 'device';
    request: number;
    value: number;
    index: number;
  }): Promise<{ status: USBStatus }>;
  transferIn(
    endpoint: number,
    length: number,
  ): Promise<{ status: USBStatus; data?: DataView | null }>;
  transferOut(endpoint: number, bytes: Uint8Array): Promise<{ status: USBStatus }>;
}

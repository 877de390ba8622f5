// Stand-ins for a USB device and a serial port, in the page and in each of its workers.

/** It runs in the browser. The test's orders and the board's log cross on a channel. */
function install({
  kind = 'usb',
  vendorId = 0x1209,
  productId = 1,
  version = 1,
  packetSize = 64,
  isFtdi = vendorId === 0x0403,
  outputs = isFtdi ? [2] : [1],
  fails,
}) {
  const channel = new BroadcastChannel('board');
  const log = (...entry) => channel.postMessage({ entry });
  const [packets, transfers] = [[], []];
  let [isOpen, isGone, line, readable, lastBytes] = [false, false];

  /** As on the bus, a transfer ends when it is full or gets a short packet. */
  function deliver() {
    while (transfers.length > 0 && packets.length > 0) {
      const [transfer, packet] = [transfers[0], packets.shift()];
      const isFault = typeof packet === 'string';
      if (!isFault) transfer.buffer.set(packet, transfer.filled);
      if (!isFault) transfer.filled += packet.length;
      if (packet.length === packetSize && transfer.filled < transfer.buffer.length) continue;
      const data = new DataView(transfer.buffer.buffer, 0, transfer.filled);
      transfers.shift().resolve({ status: isFault ? packet : 'ok', data });
    }
    if (isGone) failTransfers('NetworkError');
  }

  function failTransfers(name) {
    for (const { reject } of transfers.splice(0)) reject(new DOMException('It failed.', name));
  }

  function queue(bytes, lineStatus) {
    const status = isFtdi ? [0x32, lineStatus] : [];
    for (let start = 0; start < bytes.length; start += packetSize - status.length) {
      packets.push(
        Uint8Array.of(...status, ...bytes.subarray(start, start + packetSize - status.length)),
      );
    }
    if (isFtdi) packets.push(Uint8Array.from(status));
  }

  channel.onmessage = ({
    data: { bytes, lineStatus = 0x60, fault, unplugs, isLast, freezesMs = 0 },
  }) => {
    if (!isOpen) return;
    for (const end = performance.now() + freezesMs; performance.now() < end; );
    if (isLast) {
      lastBytes = { data: { bytes } };
      return;
    }
    isGone ||= unplugs;
    if (kind === 'usb') {
      if (bytes) queue(bytes, lineStatus);
      if (fault) packets.push(fault);
      deliver();
    } else if (bytes) line.enqueue(bytes);
    else if (fault) {
      readable = undefined;
      line.error(new DOMException('It failed.', fault));
    }
  };

  const step =
    (name, result) =>
    async (...details) => {
      if (fails?.step === name) throw new DOMException('It failed.', fails.name);
      log(name, ...details);
      isOpen ||= name === 'open';
      return result;
    };
  const bulk = (direction, endpointNumber) => ({
    endpointNumber,
    direction,
    type: 'bulk',
    packetSize,
  });
  const endpoints = [bulk('in', 1), ...outputs.map((number) => bulk('out', number))];
  const classes = { interfaceClass: 0xff, interfaceSubclass: 0xff, interfaceProtocol: 0xff };
  const alternates = [{ alternateSetting: 0, ...classes, endpoints }];
  const device = {
    ...{ vendorId, productId, productName: '<b>Probe</b>', serialNumber: 'A1' },
    ...{ deviceVersionMajor: version, deviceVersionMinor: 0, deviceVersionSubminor: 0 },
    configuration: null,
    configurations: [{ configurationValue: 1, interfaces: [{ interfaceNumber: 0, alternates }] }],
    ...Object.fromEntries(
      ['open', 'selectConfiguration', 'claimInterface', 'clearHalt'].map((name) => [
        name,
        step(name),
      ]),
    ),
    controlTransferOut: ({ request, value, index }) =>
      step('request', { status: 'ok' })(request, value, index, transfers.length),
    transferOut(endpoint, bytes) {
      const command = new TextDecoder().decode(bytes);
      // A target still has some events to send once it is told to stop.
      if (command === 'disable' && lastBytes) setTimeout(channel.onmessage, 50, lastBytes);
      return step('write', { status: 'ok' })(command, endpoint);
    },
    transferIn: (_, length) =>
      new Promise((resolve, reject) => {
        transfers.push({ buffer: new Uint8Array(length), filled: 0, resolve, reject });
        deliver();
      }),
    async close() {
      log('close');
      failTransfers('AbortError');
    },
  };
  const port = {
    ...Object.fromEntries(['open', 'setSignals', 'close'].map((name) => [name, step(name)])),
    getInfo: () => ({ usbVendorId: vendorId, usbProductId: productId }),
    writable: new WritableStream({
      write: (bytes) => log('write', new TextDecoder().decode(bytes)),
    }),
    get readable() {
      readable ??= new ReadableStream({ start: (controller) => (line = controller) });
      return readable;
    },
  };
  const apis = {
    usb: { getDevices: async () => (kind === 'usb' ? [device] : []) },
    serial: { getPorts: async () => (kind === 'usb' ? [] : [port]) },
  };
  for (const [name, methods] of Object.entries(apis)) {
    Object.defineProperty(navigator, name, { value: Object.assign(new EventTarget(), methods) });
  }
}

/** It runs in the page. */
function keepLog() {
  window.board = { channel: new BroadcastChannel('board'), log: [] };
  window.board.channel.onmessage = ({ data }) => data.entry && window.board.log.push(data.entry);
}

/** Puts `script` at the start of every worker of the pages that the context opens from now on. */
export function prependToWorkers(context, script) {
  return context.addInitScript((script) => {
    const createUrl = URL.createObjectURL;
    URL.createObjectURL = (blob) =>
      createUrl(blob.type === 'text/javascript' ? new Blob([script, blob], blob) : blob);
  }, script);
}

/** Plugs a board into all pages that the context opens from now on. */
export async function plugIn(context, description) {
  const script = `(${install})(${JSON.stringify(description)});`;
  await context.addInitScript(`${script}(${keepLog})();`);
  await prependToWorkers(context, script);
}

/**
 * `order` has `bytes`, perhaps with their FTDI `lineStatus` or `isLast` to hold them until the stop;
 * or a `fault`; or `unplugs`. With `freezesMs`, the worker first stands still for so long.
 */
export function tellBoard(page, { bytes, ...order }) {
  return page.evaluate(
    ([base64, order]) =>
      window.board.channel.postMessage({
        ...order,
        bytes: base64 && Uint8Array.fromBase64(base64),
      }),
    [bytes?.toString('base64'), order],
  );
}

/** All that the board was asked, once that includes `last`. */
export async function boardLog(page, last = 'close') {
  await page.waitForFunction((name) => window.board.log.some((entry) => entry[0] === name), last);
  return page.evaluate(() => window.board.log);
}

// The simulated board, behind whichever link one of the manual's commands names.

import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { BIN } from '../support-js/programs.mjs';

const PACKET_BYTES = 512;
const MAGIC = Buffer.from([0xc1, 0x1f, 0xfc, 0xc1]);
const LOOPBACK = '127.0.0.1';
const VARIABLES = { DURATION: '2s', metadata: 'metadata' };

/** Starts a line of the shell. A signal goes to its program, and so does the end of the test. */
export function start(context, cwd, line) {
  const env = { ...process.env, ...VARIABLES, PATH: [BIN, process.env.PATH].join(delimiter) };
  const child = spawn('sh', ['-c', `exec ${line}`], { cwd, env });
  context.after(() => child.kill('SIGKILL'));
  const program = { line, out: '', err: '', interrupt: () => child.kill('SIGINT') };
  child.stdout.setEncoding('utf8').on('data', (text) => (program.out += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (program.err += text));
  program.status = once(child, 'close').then(([status]) => status);
  /** The first result of `look` that is truthy. It fails if the program ends with none. */
  program.until = async (look) => {
    for (;;) {
      const hasEnded = child.stdout.closed && child.stderr.closed;
      const found = await look();
      if (found) return found;
      assert.ok(!hasEnded, `${line} ended early:\n${program.err}`);
      await sleep(20);
    }
  };
  return program;
}

/** What the board sends in this long. It writes its metadata to the file `board.tsdl`. */
export function simulatedBytes(cwd, duration) {
  const words = ['simulate', '--metadata', 'board.tsdl', '--file', '-', '--duration', duration];
  return execFileSync(join(BIN, 'hw-bridge'), words, { cwd, maxBuffer: 1 << 26 });
}

/** All that follows the board's banner. */
export function packetsOf(bytes) {
  const first = bytes.indexOf(MAGIC);
  const at = (_, index) => bytes.subarray(first + index * PACKET_BYTES).subarray(0, PACKET_BYTES);
  return Array.from({ length: (bytes.length - first) / PACKET_BYTES }, at);
}

/**
 * For each link's flag: puts the board behind it, and gives the `value` that the flag must have. So
 * no port or address of the manual is ever used. `send` comes once the capture has started, and
 * `heard` gives what the board was sent. A link that `staysOpen` does not end the capture.
 */
export const LINKS = {
  async serial({ context, cwd, simulator }) {
    const board = start(context, cwd, simulator);
    return { value: await board.until(() => /^(\/dev\/.*)\n/.exec(board.out)?.[1]) };
  },

  async file({ cwd, bytes }) {
    writeFileSync(join(cwd, 'dump.bin'), bytes);
    return { value: 'dump.bin' };
  },

  async tcp({ context, bytes, command }) {
    let heard = '';
    const server = createServer({ allowHalfOpen: true });
    server.on('connection', (socket) => context.after(() => socket.destroy()));
    server.once('connection', (socket) => socket.on('data', (text) => (heard += text)).end(bytes));
    context.after(() => server.close());
    await once(server.listen(0, LOOPBACK), 'listening');
    const value = `${LOOPBACK}:${server.address().port}`;
    return { value, heard: () => heard, staysOpen: command.includes('--wait') };
  },

  async listen({ bytes }) {
    const send = async (capture) => {
      const socket = connect(await boundPort(capture), LOOPBACK);
      await once(socket.resume().end(bytes), 'close');
    };
    return { value: '0', send, staysOpen: true };
  },

  async udp({ bytes }) {
    const send = async (capture) => {
      const [port, socket] = [await boundPort(capture), createSocket('udp4')];
      for (const packet of packetsOf(bytes)) {
        await new Promise((sent) => socket.send(packet, port, LOOPBACK, sent));
        // Nothing else keeps the system's buffer from overflowing.
        await sleep(2);
      }
      socket.close();
    };
    return { value: '0', send, staysOpen: true };
  },
};

async function boundPort(capture) {
  return Number(await capture.until(() => / port 127\.0\.0\.1:(\d+) /.exec(capture.err)?.[1]));
}

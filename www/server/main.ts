#!/usr/bin/env node
// The package's command.

import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { parseArgs } from 'node:util';
import { messageOf } from 'ctf-wasm/unstable';
import { type Choices, loadSite, respond, send } from './site.js';

const USAGE = `usage: ctf-wasm view TRACE... [--metadata FILE] [--rules FILE] [--elf FILE]... [--port N]

Serves the viewer on 127.0.0.1 with these traces open. Each is a folder, its metadata or an archive.

  --metadata FILE  The metadata of TRACE, if that is a raw stream
  --rules FILE     Rules for spans, threads and plots
  --elf FILE       A program whose symbols name addresses
  --port N         The port, instead of any that is free`;

function readArguments(): Choices & { readonly port: number } {
  const text = { type: 'string' } as const;
  const options = {
    metadata: text,
    rules: text,
    elf: { ...text, multiple: true },
    port: text,
    help: { type: 'boolean', short: 'h' },
  } as const;
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const [command, ...traces] = positionals;
  const { metadata, rules, elf: programs = [], port = '0' } = values;
  if (values.help) {
    console.log(USAGE);
    process.exit(0);
  }
  if (command !== 'view') throw new Error('the only command is `view`');
  if (traces.length === 0) throw new Error('name a trace to view');
  if (!/^\d+$/.test(port) || Number(port) > 65535) throw new Error(`\`${port}\` is not a port`);
  return { traces, metadata, rules, programs, port: Number(port) };
}

let choices: ReturnType<typeof readArguments>;
try {
  choices = readArguments();
} catch (cause) {
  console.error(`error: ${messageOf(cause)}\n\n${USAGE}`);
  process.exit(2);
}
try {
  const site = await loadSite(choices);
  const server = createServer((request, response) =>
    respond(site, request, response).catch((cause) =>
      send(response, 500, 'text/plain', messageOf(cause)),
    ),
  );
  await once(server.listen(choices.port, '127.0.0.1'), 'listening');
  console.log(
    `The viewer is at http://127.0.0.1:${(server.address() as AddressInfo).port}/ (Ctrl-C stops it)`,
  );
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(0));
} catch (cause) {
  console.error(`error: ${messageOf(cause)}`);
  process.exit(1);
}

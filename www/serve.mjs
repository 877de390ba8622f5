// Serves the viewer on loopback with a trace open: node www/serve.mjs TRACE [PORT]

import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { basename, posix, resolve, sep } from 'node:path';
import { openTrace } from 'ctf-wasm';
import { queriesOf } from 'ctf-wasm/unstable';

/** Above the largest read that the decoder asks for. */
const RANGE_BYTES = 512 << 20;

function send(response, status, type, body, headers = {}) {
  response.writeHead(status, {
    'content-type': type,
    'cache-control': 'no-store',
    'x-content-type-options': 'nosniff',
    ...headers,
  });
  response.end(body);
}

async function sendRange(response, file, header = '') {
  const [first, last] = /^bytes=(\d+)-(\d+)$/.exec(header)?.slice(1).map(Number) ?? [];
  if (!(first <= last && last < file.size && last - first < RANGE_BYTES)) {
    return send(response, 416, 'text/plain', 'ask for one range of bytes within the file');
  }
  send(response, 206, 'application/octet-stream', await file.read(first, last - first + 1), {
    'content-range': `bytes ${first}-${last}/${file.size}`,
  });
}

async function loadSite(path) {
  const root = resolve(path);
  const { files } = queriesOf(await openTrace(root));
  const parent = posix.dirname(root.replaceAll(sep, '/'));
  const listing = files.map((file, index) => ({
    path: posix.relative(parent, file.path),
    size: file.size,
    url: `files/${index}`,
  }));
  const viewer = await readFile(new URL('../dist/viewer.html', import.meta.url), 'utf8');
  return {
    page: viewer.replace('<title>', '<meta name="trace-listing" content="trace.json"><title>'),
    listing: JSON.stringify({ name: basename(root), files: listing }),
    // Only these can be asked for, so no path from a request ever reaches the file system.
    files: new Map(files.map((file, index) => [`/files/${index}`, file])),
  };
}

async function respond(site, { url, headers }, response) {
  // Another site can point its own name at this address, but its requests then carry that name.
  if (!/^(127\.0\.0\.1|localhost)(:\d+)?$/.test(headers.host ?? '')) {
    return send(response, 403, 'text/plain', 'use the address that was printed');
  }
  const [path] = url.split('?');
  if (path === '/') return send(response, 200, 'text/html; charset=utf-8', site.page);
  if (path === '/trace.json') return send(response, 200, 'application/json', site.listing);
  if (site.files.has(path)) return sendRange(response, site.files.get(path), headers.range);
  send(response, 404, 'text/plain', 'not found');
}

const [path, port = '0', ...extra] = process.argv.slice(2);
if (!path || extra.length > 0 || !/^\d+$/.test(port)) {
  console.error('usage: node www/serve.mjs TRACE [PORT]');
  process.exit(2);
}
try {
  const site = await loadSite(path);
  const server = createServer((request, response) =>
    respond(site, request, response).catch((error) =>
      send(response, 500, 'text/plain', error.message),
    ),
  );
  await once(server.listen(Number(port), '127.0.0.1'), 'listening');
  console.log(`The viewer is at http://127.0.0.1:${server.address().port}/ (Ctrl-C stops it)`);
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(0));
} catch (error) {
  console.error(`error: ${error.message}`);
  process.exit(1);
}

// A web server on loopback, with the habits that real ones have.

import { once } from 'node:events';
import { createServer } from 'node:http';
import { gzipSync } from 'node:zlib';

/** Each gives the text of a folder's index. The names of folders end in `/`. */
export const INDEXES = {
  html: (names) =>
    `<a href="?C=N;O=D">Name</a><A HREF="../">Up</A>${names
      .map(
        (name) =>
          `<a class="x" href="${encodeURI(name).replace('#', '%23').replace('&', '&amp;')}">x</a>`,
      )
      .join('\n')}`,
  json: (names) =>
    JSON.stringify(
      names.map((name) => ({
        name: name.replace('/', ''),
        type: name.endsWith('/') ? 'directory' : 'file',
      })),
    ),
};

/** Serves contents by path until the test ends. `habits` are read at each request. */
export async function serve(context, files, habits = {}) {
  const served = { requests: [], bytes: 0 };
  const server = createServer((request, response) => {
    served.requests.push(request.url);
    const [status, headers, body = ''] =
      habits.intercept?.(request) ?? answer(request, files, habits);
    if (status === undefined) return;
    if (habits.hidesRange) delete headers['content-range'];
    if (request.method !== 'HEAD') served.bytes += body.length;
    const length = Buffer.byteLength(body);
    response
      .writeHead(status, { 'content-length': length, ...headers, ...habits.headers })
      .end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  context.after(() => server.close().closeAllConnections());
  return Object.assign(served, { url: `http://127.0.0.1:${server.address().port}/` });
}

function answer(
  request,
  files,
  { index = INDEXES.html, ignoresRange, compresses, most = Infinity },
) {
  const path = decodeURIComponent(request.url.split('?')[0].slice(1));
  if (!Object.hasOwn(files, path)) {
    const folder = path.replace(/([^/])$/, '$1/');
    const under = Object.keys(files).filter((name) => name.startsWith(folder));
    if (under.length > 0 && folder !== path) return [301, { location: `/${folder}` }];
    if (under.length === 0 || !index) return [404, {}];
    return [
      200,
      {},
      index([...new Set(under.map((name) => /[^/]*\/?/.exec(name.slice(folder.length))[0]))]),
    ];
  }
  const plain = Buffer.isBuffer(files[path]) ? files[path] : Buffer.from(files[path]);
  const bytes = compresses ? gzipSync(plain) : plain;
  const headers = compresses ? { 'content-encoding': 'gzip' } : {};
  const [, first, last] = /^bytes=(\d+)-(\d*)$/.exec(request.headers.range) ?? [];
  if (first === undefined || ignoresRange) return [200, headers, bytes];
  const start = Number(first);
  if (start >= bytes.length) return [416, { 'content-range': `bytes */${bytes.length}` }];
  const end = Math.min(last ? Number(last) + 1 : Infinity, bytes.length, start + most);
  headers['content-range'] = `bytes ${start}-${end - 1}/${bytes.length}`;
  return [206, headers, bytes.subarray(start, end)];
}

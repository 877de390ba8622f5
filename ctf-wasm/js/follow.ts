// The events of a folder, as they are written.

import type { Fields, FollowOptions, Problem, TraceEvent } from './api.js';
import type { Conditions } from './conditions.js';
import { Decoder } from './decoder.js';
import { EventSource } from './event-source.js';
import type { Listing } from './files.js';
import type { Host, Place } from './host.js';
import { load } from './load.js';
import { BRIDGE_FOLDER, isArrivals, isMetadata } from './names.js';
import { rejectUnknownOptions } from './options.js';
import { fileProblem } from './problem.js';
import { ProblemLog } from './problem-log.js';
import { conditionsOf } from './selection.js';
import { Session } from './session.js';
import { findMetadata } from './source.js';
import type { Address } from './source-types.js';
import { TraceError } from './trace-error.js';
import { Unbatched } from './unbatched.js';
import { readFields } from './values.js';
import { reportTo, Work } from './work.js';

const OPTIONS = [
  'begin',
  'end',
  'filter',
  'signal',
  'onProblem',
  'strict',
  'dialect',
  'key',
  'metadata',
  'wasm',
];
/** Between two looks at the files, unless a look takes long. */
const INTERVAL_MS = 20;
const NO_FOLDER = 'only a folder can be followed, or a raw stream with the option `metadata`';

type Events = AsyncGenerator<EventSource<Fields>, void>;

/** What `hw-bridge` says of a capture. */
interface Capture {
  readonly hasEnded: boolean;
  /** The names of its folder, and of one for each restart of the target. */
  readonly runs: readonly string[];
}

export function follow(
  host: Host,
  path: Address,
  options: FollowOptions,
): AsyncIterableIterator<TraceEvent> {
  rejectUnknownOptions(options, OPTIONS);
  if (!host.fileSystem || /^https?:\/\//i.test(String(path))) {
    throw new TypeError('only a path in Node can be followed');
  }
  const session = new Session(host.createStore, {});
  const events = new Unbatched(
    followRuns(host, session, host.locate(path), options),
    () => !session.signal.aborted && !options.signal?.aborted,
  );
  const leave = events.return.bind(events);
  // A generator that is waiting for events would never hear of it.
  events.return = () => {
    session.close();
    return leave();
  };
  return events;
}

async function* followRuns(
  host: Host,
  session: Session,
  first: Place,
  options: FollowOptions,
): Events {
  const capture = () => captureInto(host, session, first);
  try {
    await load(host, options.wasm);
    for (let [place, next] = [first, 1]; ; next++) {
      const hasEnded = () => capture().then(({ hasEnded, runs }) => hasEnded || runs.length > next);
      yield* followRun(host, session, place, hasEnded, options);
      const name = (await capture()).runs[next];
      if (name === undefined || session.signal.aborted) return;
      const ended = place;
      place = (/(^|\/)\.\.?\/?$/.test(first.path) ? host.locate(first.key) : first).sibling(name);
      const restart = fileProblem(
        ended.path,
        `the target restarted; the trace goes on in ${place.path}`,
      );
      reportTo(options, { ...restart, severity: 'warning', kind: 'restart' });
    }
  } finally {
    session.close();
  }
}

async function* followRun(
  host: Host,
  session: Session,
  place: Place,
  hasEnded: () => Promise<boolean>,
  options: FollowOptions,
): Events {
  const decoder = Decoder.empty(options);
  const work = new Work(decoder, new ProblemLog([]), options);
  const reported = new Set<string>();
  let [conditions, source]: [Conditions?, EventSource<Fields>?] = [];
  try {
    for (let isLast = false; !isLast && !session.signal.aborted; ) {
      const looked = performance.now();
      isLast = await hasEnded();
      await decoder.grow(await list(host, session, place, options), isLast);
      await work.index();
      const pause = Math.max(INTERVAL_MS, performance.now() - looked);
      if (decoder.settle(isLast)) {
        reportNew(decoder.contents.problems, reported, options);
        // A time such as +1s counts from the first event.
        if (!conditions && work.check().findings().events > 0)
          conditions = await conditionsOf(work, options);
        if (conditions || isLast) {
          source ??= new EventSource(work, 'time', {}, readFields);
          source.follow(decoder.contents.traces.length > 0 ? (conditions ?? {}) : {});
          while (await source.refill()) yield source;
        }
        if (conditions?.end !== undefined && work.check().hasSettled(conditions.end)) return;
      }
      if (!isLast) await new Promise((resolve) => setTimeout(resolve, pause));
    }
  } finally {
    decoder.close();
  }
}

function reportNew(
  problems: readonly Problem[],
  reported: Set<string>,
  options: FollowOptions,
): void {
  for (const problem of problems) {
    const key = JSON.stringify([problem.file, problem.line, problem.message]);
    if (!reported.has(key)) reportTo(options, problem);
    reported.add(key);
  }
}

/** What is not there yet, or has just gone, is left out. */
async function list(
  host: Host,
  session: Session,
  place: Place,
  options: FollowOptions,
): Promise<Listing> {
  const isRaw = options.metadata !== undefined;
  const file = await place.file(session).catch(() => undefined);
  if (file && !isRaw && !isMetadata(file)) throw new TraceError(fileProblem(place.path, NO_FOLDER));
  const folder = file ? place.parent() : place;
  const listed =
    file && isRaw ? [file] : (await folder.list(session, file || isRaw ? 1 : Infinity)).files;
  // Clocks are not moved while following, and each new arrival would open the traces again.
  const found = listed.filter((its) => !isArrivals(its));
  // Read after the streams, metadata is no older than they are.
  if (isRaw) {
    const metadata = await findMetadata(host, session, options.metadata);
    const streams = found.filter((its) => !isMetadata(its) && its.path !== metadata.path);
    return { files: [metadata, ...streams], metadata, problems: [] };
  }
  const again = (path: string) =>
    host
      .locate(path)
      .file(session)
      .catch(() => undefined);
  const files = found.map(async (its) => (isMetadata(its) && (await again(its.path))) || its);
  return { files: await Promise.all(files), problems: [] };
}

async function captureInto(host: Host, session: Session, folder: Place): Promise<Capture> {
  try {
    const file = await host.locate(`${folder.path}/${BRIDGE_FOLDER}/report.json`).file(session);
    const report: { ending: string | null; traces: { directory: string }[] } = JSON.parse(
      new TextDecoder().decode(await file?.read(0, file.size)),
    );
    const runs = report.traces.map(
      ({ directory }) => directory.split(/[\\/]/).findLast(Boolean) ?? '',
    );
    return { hasEnded: typeof report.ending === 'string', runs };
  } catch {
    return { hasEnded: false, runs: [] };
  }
}

// The events of a folder, as they are written, in Node.

import type { Fields, FollowOptions, Problem, TraceEvent } from '../api/events.js';
import { rejectUnknownOptions } from '../api/options.js';
import { fileProblem } from '../api/problem.js';
import type { Address } from '../api/sources.js';
import { reportTo, TraceError } from '../api/trace-error.js';
import { Unbatched } from '../async/unbatched.js';
import { readFields } from '../events/values.js';
import type { Listing } from '../files/files.js';
import type { Host, Place } from '../files/host.js';
import { isCaptureFile, isMetadata, isNeededByStreams } from '../files/names.js';
import { Session } from '../files/session.js';
import { findCaptureFiles } from '../http/capture-files.js';
import type { Conditions } from '../jobs/conditions.js';
import { Decoder } from '../jobs/decoder.js';
import { ProblemLog } from '../jobs/problem-log.js';
import { Work } from '../jobs/work.js';
import { EventSource } from '../reading/event-source.js';
import { conditionsOf } from '../reading/selection.js';
import { findMetadata } from '../sources/source.js';
import { load } from '../wasm/load.js';
import { BridgeCapture, placeOfRun } from './bridge-capture.js';
import { RecorderParts } from './recorder-parts.js';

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
/** The pause between polls of the files, unless a poll takes longer. */
const INTERVAL_MS = 20;
const NO_FOLDER = 'only a folder can be followed, or a raw stream with the option `metadata`';

type Events = AsyncGenerator<EventSource<Fields>, void>;

export function follow(
  host: Host,
  path: Address,
  options: FollowOptions,
): AsyncIterableIterator<TraceEvent> {
  rejectUnknownOptions(options, OPTIONS);
  if (/^https?:\/\//i.test(String(path))) {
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
  const warn = (path: string, kind: Problem['kind'], message: string) =>
    reportTo(options, { ...fileProblem(path, message), severity: 'warning', kind });
  const wait = () => {
    options.signal?.throwIfAborted();
    return new Promise((resolve) => setTimeout(resolve, INTERVAL_MS));
  };
  try {
    await load(host, options.wasm);
    let [capture, number] = await BridgeCapture.of(first.path);
    const isOver = async () => ['ended', 'dead'].includes(await capture.state());
    while ((await capture.state()) === 'replacing' && !session.signal.aborted) await wait();
    for (let place = first; ; ) {
      let hasRestarted = false;
      const hasEnded = async () => {
        hasRestarted = (await capture.runAfter(number)) !== undefined;
        return hasRestarted || isOver();
      };
      const before = await placeOfRun(place.path);
      let isForgotten = false;
      try {
        yield* followRun(host, session, place, hasEnded, options);
      } catch (cause) {
        isForgotten =
          number > 1 &&
          !(await place.file(session).then(
            () => true,
            () => false,
          ));
        if (!(isForgotten && cause instanceof TraceError) || options.strict) throw cause;
        hasRestarted = true;
      }
      let next = await capture.runAfter(number);
      // A flight recorder may have deleted all the runs that its report lists.
      for (let isLast = !hasRestarted; !next && !isLast && !session.signal.aborted; ) {
        await wait();
        isLast = await isOver();
        next = await capture.runAfter(number);
      }
      if (session.signal.aborted) return;
      if (!next) break;
      const ended = place;
      [place, number] = [host.locate(next.path), next.number];
      warn(ended.path, 'restart', `the target restarted; the trace goes on in ${place.path}`);
      if (isForgotten || ((await placeOfRun(place.path)) ?? 0) > (before ?? 1) + 1)
        warn(place.path, 'file', 'the flight recorder deleted runs before they were read');
    }
    if ((await capture.state()) === 'dead')
      warn(capture.first, 'file', 'hw-bridge died before it ended this capture');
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
  const [reported, parts] = [new Set<string>(), new RecorderParts()];
  let [conditions, source]: [Conditions?, EventSource<Fields>?] = [];
  try {
    for (let isLast = false; !isLast && !session.signal.aborted; ) {
      const looked = performance.now();
      isLast = await hasEnded();
      await decoder.grow(await list(host, session, place, parts, options), isLast);
      await work.index();
      const pause = Math.max(INTERVAL_MS, performance.now() - looked);
      if (decoder.settle(isLast)) {
        reportNew(decoder.contents.problems, reported, options);
        // A time such as +1s counts from the first event.
        if (!conditions && work.check().totals().events > 0)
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
    await parts.close();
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
  parts: RecorderParts,
  options: FollowOptions,
): Promise<Listing> {
  const isRaw = options.metadata !== undefined;
  const file = await place.file(session).catch(() => undefined);
  if (file && !isRaw && !isMetadata(file)) throw new TraceError(fileProblem(place.path, NO_FOLDER));
  const folder = file ? place.parent() : place;
  const listed =
    file && isRaw
      ? [file, ...(await findCaptureFiles(session, place, [file]))]
      : (await folder.list(session, file || isRaw ? 1 : Infinity)).files;
  // Each new arrival or report would open the traces again.
  const found = await parts.keep(
    listed.filter((its) => !isCaptureFile(its) || isNeededByStreams(its)),
  );
  // Metadata is looked up again after the streams, so that it is no older than they are.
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

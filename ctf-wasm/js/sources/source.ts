// Turns a source into one list of files that are read by range.

import type { Problem } from '../api/events.js';
import { fileProblem } from '../api/problem.js';
import type { OpenOptions, TraceSource } from '../api/sources.js';
import { TraceError } from '../api/trace-error.js';
import { isFileBytes } from '../files/contents.js';
import { leftOut } from '../files/failed-read.js';
import type { Listing, SourceFile } from '../files/files.js';
import type { Host, Place } from '../files/host.js';
import { inTraces, isCaptureFile, isMetadata } from '../files/names.js';
import { explainNoTrace, metadataByContent } from '../files/no-trace.js';
import type { Session } from '../files/session.js';
import { openArchives, type Unpacked } from './archives.js';
import { isAddress, listRoots, loneFile, type Root } from './roots.js';

const isError = ({ severity }: Problem) => severity === 'error';

export async function listSource(
  host: Host,
  session: Session,
  source: TraceSource,
  options: OpenOptions,
): Promise<Listing> {
  let metadata =
    options.metadata === undefined
      ? undefined
      : await findMetadata(host, session, options.metadata);
  const roots = distinct(await listRoots(host, session, source, metadata !== undefined));
  const traced = new Set(metadata ? [] : inTraces(roots.flatMap((root) => root.files)));
  const hasTrace = (root: Root) => root.files.some((file) => traced.has(file));
  const searched = roots.filter((root) => (metadata ? root.isFile : !hasTrace(root)));
  const archives = await openArchives(
    session,
    searched.flatMap((root) => root.files),
  );
  for (const root of searched) await addExternalMetadata(session, root, archives);

  const found = roots.map((root) => {
    const parts = root.files.map((file) => archives.get(file) ?? { files: [file], problems: [] });
    const files = parts.flatMap((part) => part.files);
    return { root, files, problems: [...root.problems, ...parts.flatMap((part) => part.problems)] };
  });
  // Folders that are named together can overlap.
  const files = [
    ...new Map(found.flatMap((part) => part.files).map((file) => [file.path, file])).values(),
  ];
  // A file that is named by itself may have its streams beside it, so it is no whole trace.
  const isAlone = files.length === 1 && roots[0]?.place?.path === files[0]?.path;
  const isSound = !found.some((part) => part.problems.some(isError));
  if (!metadata && !files.some(isMetadata) && !isAlone && isSound) {
    metadata = await metadataByContent(files);
  }
  for (const { root, files, problems } of metadata ? [] : found) {
    const isArchive = root.isFile && root.files.some((file) => archives.has(file));
    const isEmpty = !hasTrace(root) && !files.some(isMetadata);
    if (isEmpty && !problems.some(isError) && (root.isRequired || isArchive)) {
      const searched = isArchive ? 'archive' : root.isFile ? 'file' : 'folder';
      problems.push(fileProblem(root.path, explainNoTrace(searched, files)));
    }
  }
  const problems = [...found.flatMap((part) => part.problems), ...session.warnings.values()];
  const folders = roots.flatMap(({ isFile, place }) => (place && !isFile ? place.key : []));
  const listing = { files, problems, folders, close: () => session.close() };
  if (!metadata) return listing;

  const streams = files.filter((file) => !isMetadata(file) && file.path !== metadata.path);
  const error = problems.find(isError);
  if (streams.every(isCaptureFile) && error) throw new TraceError(error, problems);
  return { ...listing, files: [metadata, ...streams], metadata };
}

/** JSON CTF may name a file beside it. */
async function addExternalMetadata(
  session: Session,
  { files: [file], isFile, place }: Root,
  archives: Map<SourceFile, Unpacked>,
): Promise<void> {
  const name = file && archives.get(file)?.wanted;
  const beside = name && isFile ? place?.sibling(name) : undefined;
  const found = await beside?.file(session).catch((cause) => void leftOut(beside.path, cause));
  if (!file || !name || !found) return;
  const sibling = { ...found, path: file.path.replace(/[^/]*$/, () => name) };
  const unpacked = (await openArchives(session, [file, sibling])).get(file);
  if (unpacked) archives.set(file, unpacked);
}

/** Files whose URLs differ only in the query are shown alike, and must not be taken for one. */
function distinct(roots: readonly Root[]): Root[] {
  const counts = new Map<string, number>();
  return roots.map((root) => {
    const count = (counts.get(root.path) ?? 0) + 1;
    counts.set(root.path, count);
    if (count === 1 || !root.isFile) return root;
    const path = `${root.path} (${count})`;
    return { ...root, path, files: root.files.map((file) => ({ ...file, path })) };
  });
}

export async function findMetadata(
  host: Host,
  session: Session,
  metadata: unknown,
): Promise<SourceFile> {
  if (isFileBytes(metadata)) return loneFile(metadata, 'metadata');
  if (!isAddress(metadata) || String(metadata).includes('\n')) {
    throw new TypeError('`metadata` is a path, a URL, a Blob or bytes; text needs a TextEncoder');
  }
  return fileAt(host.locate(metadata), session, 'a metadata file');
}

/** `kind` says what it should be. */
export async function fileAt(place: Place, session: Session, kind: string): Promise<SourceFile> {
  const file = await place.file(session).catch((cause) => {
    throw new TraceError(leftOut(place.path, cause));
  });
  if (!file) throw new TraceError(fileProblem(place.path, `this is a folder, not ${kind}`));
  return file;
}

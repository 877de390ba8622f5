// Turns each kind of source into the files and folders that the user named.

import { fileProblem } from '../api/problem.js';
import type { FileBytes, FileContents, FileLike, TraceSource } from '../api/sources.js';
import { TraceError } from '../api/trace-error.js';
import { isBlob, isFileBytes, toSourceFile } from '../files/contents.js';
import { isDirectoryHandle, listDirectory } from '../files/directory-handle.js';
import { leftOut } from '../files/failed-read.js';
import type { Found } from '../files/files.js';
import type { Host, Place } from '../files/host.js';
import {
  folderOf,
  groupBy,
  homeOf,
  inTraces,
  isCaptureFile,
  isMetadata,
  isShown,
} from '../files/names.js';
import type { Session } from '../files/session.js';
import { findCaptureFiles } from '../http/capture-files.js';

/** A file or a folder that the user named, with the files in it. */
export interface Root extends Found {
  readonly path: string;
  readonly isFile: boolean;
  /** Whether it is an error if it holds no trace. Among loose files, most are not meant to. */
  readonly isRequired: boolean;
  /** Its path or URL, if it was named by one and is not metadata that stands for its folder. */
  readonly place?: Place;
}

const EXPECTED =
  'a source is a path or URL, a list of those or of Files, a directory handle, ' +
  'an object of bytes by file name, or the bytes of an archive';

export function isAddress(value: unknown): value is string | URL {
  return typeof value === 'string' || value instanceof URL;
}

/** Takes the name of a `File`, or else `name`. */
export function loneFile(bytes: FileBytes, name: string) {
  const given = (bytes as Partial<FileLike>).name;
  return toSourceFile([typeof given === 'string' && given ? given : name, bytes]);
}

/** If `isRaw`, the source is made of streams, and folders are not searched. */
export async function listRoots(
  host: Host,
  session: Session,
  source: TraceSource,
  isRaw: boolean,
): Promise<Root[]> {
  if (isAddress(source)) return listPlaces(session, [host.locate(source)], isRaw);
  if (typeof source !== 'object' || source === null) throw new TypeError(EXPECTED);
  if (isFileBytes(source)) {
    const file = loneFile(source, isRaw ? 'stream' : 'archive');
    return [{ path: file.path, isFile: true, isRequired: true, files: [file], problems: [] }];
  }
  if (isDirectoryHandle(source)) {
    const { files, problems } = await listDirectory(source);
    return [
      {
        path: source.name,
        isFile: false,
        isRequired: true,
        files: files.map(toSourceFile),
        problems,
      },
    ];
  }
  if (Symbol.iterator in source) {
    const items: unknown[] = [...source];
    if (!items.every(isAddress)) return listLoose(namedFiles(items));
    return listPlaces(
      session,
      items.map((address) => host.locate(address)),
      isRaw,
    );
  }
  if (Object.prototype.toString.call(source) !== '[object Object]') throw new TypeError(EXPECTED);
  return listLoose(Object.entries(source));
}

async function listPlaces(
  session: Session,
  named: readonly Place[],
  isRaw: boolean,
): Promise<Root[]> {
  const places = [...new Map(named.map((place) => [place.key, place])).values()];
  // Metadata stands for its folder, unless some of the folder's files are named with it.
  const groups = groupBy(isRaw ? [] : inTraces(places), (place) => folderOf(place.path));
  const listPlace = async (place: Place): Promise<Root> => {
    const root = { path: place.path, isFile: false, isRequired: true, files: [], problems: [] };
    try {
      const file = await place.file(session);
      if (!file) return { ...root, place, ...(await place.list(session, isRaw ? 1 : Infinity)) };
      const isAlone = isMetadata(place) && groups.get(folderOf(place.path))?.length === 1;
      return isAlone
        ? { ...root, ...(await place.parent().list(session, 1)) }
        : { ...root, isFile: true, files: [file], place };
    } catch (cause) {
      return { ...root, problems: [leftOut(place.path, cause)] };
    }
  };
  const roots = await Promise.all(places.map(listPlace));
  return [...roots, ...(await besideNamedFiles(session, roots, isRaw))];
}

/** The hidden files of captures whose streams were named one by one, unless some were named too. */
async function besideNamedFiles(
  session: Session,
  roots: readonly Root[],
  isRaw: boolean,
): Promise<Root[]> {
  const named = roots.flatMap(({ isFile, place }) => (isFile && place) || []);
  const folders = groupBy(isRaw ? named : inTraces(named), homeOf);
  const found = Array.from(folders, async ([path, places]): Promise<Root[]> => {
    if (!places[0] || places.some(isCaptureFile)) return [];
    const files = await findCaptureFiles(session, places[0], places);
    return [{ path, isFile: false, isRequired: false, files, problems: [] }];
  });
  return (await Promise.all(found)).flat().filter(({ files }) => files.length > 0);
}

function listLoose(entries: [string, FileContents][]): Root[] {
  const files = entries.filter(([path]) => isShown(path)).map(toSourceFile);
  const tops = groupBy(files, ({ path }) => path.split('/', 1)[0] as string);
  return Array.from(tops, ([path, files]) => ({
    path,
    isFile: files[0]?.path === path,
    isRequired: tops.size === 1,
    files,
    problems: [],
  }));
}

function namedFiles(files: readonly unknown[]): [string, FileContents][] {
  const byPath = new Map<string, FileLike>();
  for (const file of files as FileLike[]) {
    if (!isBlob(file) || typeof file.name !== 'string') throw new TypeError(EXPECTED);
    const path = file.webkitRelativePath || file.name;
    if (byPath.has(path) && isShown(path)) {
      throw new TraceError(fileProblem(path, 'two files have this name; open their folders'));
    }
    byPath.set(path, file);
  }
  return [...byPath];
}

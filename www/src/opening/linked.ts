// Traces that the page has without being given files.

import type { Problem } from 'ctf-wasm';
import { fileProblem, shownUrl } from 'ctf-wasm/unstable';
import SAMPLE from '../../../fixtures/sample.tar.xz';
import SAMPLE_RULES from '../../../fixtures/sample.toml';
import type { ProgramFile } from '../protocol.js';
import type { Input } from './input.js';

interface ListedFile {
  readonly path: string;
  readonly size: number;
  readonly url: string;
  /** The folder of the trace that a program is for, and its base address. */
  readonly trace?: string | null;
  readonly base?: string | null;
}

interface ServedListing {
  readonly name: string;
  readonly files: readonly ListedFile[];
  readonly programs: readonly ListedFile[];
  readonly metadata?: string | null;
  readonly problems: readonly Pick<Problem, 'file' | 'message' | 'severity'>[];
  readonly rules?: string | null;
}

/** As `hw-bridge` lists it. */
interface ServedProgram {
  readonly name: string;
  readonly base: string | null;
}

const SAMPLE_NAME = 'Sample: a motor controller';

export function sampleInput(): Input {
  const file = new File([SAMPLE], 'sample.tar.xz');
  return {
    name: SAMPLE_NAME,
    source: { files: [[file.name, file]] },
    problems: [],
    rules: SAMPLE_RULES,
  };
}

/** What the fragment's `url` and `metadata` name, if anything. */
export function urlInput(fragment: URLSearchParams): Promise<Input> | undefined {
  const resolve = (address: string) => {
    const url = URL.parse(address, location.href);
    if (url && /^https?:$/.test(url.protocol)) return url.href;
    throw new Error(`${address}: a link to a trace must start with http:// or https://`);
  };
  const nameOf = (url: string) => shownUrl(new URL(url)).split('/').findLast(Boolean);
  const read = async (): Promise<Input> => {
    const [urls, [metadata]] = [
      fragment.getAll('url').map(resolve),
      fragment.getAll('metadata').map(resolve),
    ];
    return { name: urls.map(nameOf).join(', '), source: { urls, metadata }, problems: [] };
  };
  return fragment.has('url') ? read() : undefined;
}

/** The trace that the page's server names in it, if any. */
export function servedInput(): Promise<Input> | undefined {
  const [listing, capture] = ['trace-listing', 'live-capture'].map((name) => {
    const tag = document.querySelector<HTMLMetaElement>(`meta[name="${name}"]`);
    return tag && new URL(tag.content, location.href);
  });
  return listing ? fetchListing(listing) : capture ? fetchCapture(capture.href) : undefined;
}

async function fetchCapture(url: string): Promise<Input> {
  const response = await fetch(`${url}rules`);
  if (!response.ok) throw new Error(await response.text());
  // If the bridge has gone, the worker finds that out and says so.
  const stop = () => void fetch(`${url}stop`, { method: 'POST' }).catch(() => undefined);
  const live = { address: () => ({ url }), stop, close() {} };
  const [rules, programs] = [await response.text(), await fetchPrograms(`${url}programs`)];
  return { name: 'Live capture', live, problems: [], rules, programs };
}

/** They are fetched whole, so that the names outlast the bridge. */
async function fetchPrograms(url: string): Promise<ProgramFile[]> {
  const listing = await fetch(url);
  if (!listing.ok) throw new Error(await listing.text());
  const listed: ServedProgram[] = await listing.json();
  const fetchOne = async ({ name, base }: ServedProgram, index: number) => {
    const response = await fetch(`${url}/${index}`);
    if (!response.ok) throw new Error(await response.text());
    const isRepeated = listed.findIndex((its) => its.name === name) < index;
    const path = isRepeated ? `${index + 1}/${name}` : name;
    const file = new File([await response.blob()], name);
    return { path, file, base: base === null ? undefined : BigInt(base) };
  };
  return Promise.all(listed.map(fetchOne));
}

async function fetchListing(address: URL): Promise<Input> {
  const response = await fetch(address);
  if (!response.ok) throw new Error(`${address}: the server answered ${response.status}`);
  const { name, files: listed, metadata, rules, ...listing }: ServedListing = await response.json();
  const served = ({ size, url }: ListedFile) => ({ size, url: new URL(url, address).href });
  const files = listed.map((its) => [its.path, served(its)] as const);
  const programs = listing.programs.map((its) => ({
    path: its.path,
    file: served(its),
    trace: its.trace ?? undefined,
    base: its.base ? BigInt(its.base) : undefined,
  }));
  const problems = listing.problems.map((its) => ({ ...fileProblem('', ''), ...its }));
  const source = { files, metadata: metadata ?? undefined };
  return { name, source, problems, rules: rules ?? undefined, programs };
}

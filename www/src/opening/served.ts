import type { Input } from './input.js';

interface ServedListing {
  readonly name: string;
  readonly files: readonly { path: string; size: number; url: string }[];
}

/** The trace that the page's server names in it, if any. */
export function servedInput(): Promise<Input> | undefined {
  const tag = document.querySelector<HTMLMetaElement>('meta[name="trace-listing"]');
  return tag ? fetchListing(new URL(tag.content, location.href)) : undefined;
}

async function fetchListing(address: URL): Promise<Input> {
  const response = await fetch(address);
  if (!response.ok) throw new Error(`${address}: the server answered ${response.status}`);
  const { name, files }: ServedListing = await response.json();
  return {
    name,
    files: files.map(({ path, size, url }) => [path, { size, url: new URL(url, address).href }]),
    problems: [],
  };
}

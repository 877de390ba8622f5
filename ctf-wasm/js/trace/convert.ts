// Writes a trace in another format.

import type { Converted, ConvertOptions, Saved, SaveOptions } from '../api/convert.js';
import { FORMATS } from '../api/formats.js';
import { withRulesErrors } from '../api/rules-error.js';
import { TraceError } from '../api/trace-error.js';
import { BlobOutput } from '../files/blob-output.js';
import type { Host, Output } from '../files/host.js';
import type { Converter, Step } from '../generated/bindings.js';
import { chosen } from '../jobs/conditions.js';
import type { Work } from '../jobs/work.js';
import { conditionsOf } from '../reading/selection.js';

export async function convert(host: Host, work: Work, options: ConvertOptions): Promise<Converted> {
  const output = new BlobOutput();
  const name = options.name ?? `trace${FORMATS[options.to]?.ending ?? ''}`;
  const saved = await withConverter(host, work, { ...options, name }, (job) =>
    run(work, job, output),
  );
  return { ...saved, files: Object.fromEntries(output.files()) };
}

export async function save(
  host: Host,
  work: Work,
  path: string,
  options: SaveOptions,
): Promise<Saved> {
  const { fileSystem } = host;
  if (!fileSystem) throw new TypeError('only Node can save to a path; `convert` gives Blobs');
  const name = fileSystem.nameOf(path);
  return withConverter(host, work, { ...options, name }, async (job) => {
    const staging = await fileSystem.stage(path, {
      names: job.names(),
      isFolder: job.isFolder(),
      overwrite: options.overwrite === true,
      sources: work.decoder.files.map((file) => file.path),
      folders: work.decoder.folders,
    });
    try {
      const saved = await run(work, job, staging);
      await staging.finish();
      return saved;
    } finally {
      await staging.close();
    }
  });
}

async function withConverter(
  host: Host,
  work: Work,
  options: ConvertOptions & { readonly name: string },
  use: (job: Converter) => Promise<Saved>,
): Promise<Saved> {
  const { decoder } = work;
  const { to, name, packetizedMetadata, externalMetadata, rules } = options;
  if (/^\.{0,2}$|[/\\]/.test(name)) throw new TypeError(`\`${name}\` is not the name of a file`);
  const { problems } = decoder.contents;
  // A bad field in JSON CTF stops the conversion: its author would rather mend it than lose it.
  const mistake = problems.find(({ kind, severity }) => kind === 'field' && severity === 'error');
  if (mistake) throw new TraceError(mistake, problems);
  work.reportOpeningErrors();
  const viewer =
    to === 'html' ? (options.viewer ?? (await host.fileSystem?.readViewer())) : undefined;
  const conditions = await conditionsOf(work, options);
  const settings = { to: String(to), name, packetizedMetadata, externalMetadata, rules, viewer };
  const job = decoder.start(
    chosen(conditions, (traces, selection) =>
      withRulesErrors(() => traces.converter(selection, settings)),
    ),
  );
  try {
    return await use(job);
  } finally {
    decoder.stop(job);
  }
}

async function run(work: Work, job: Converter, output: Output): Promise<Saved> {
  const changes = [];
  for (let step: Step = true; step; ) {
    work.check();
    step = job.step();
    await work.settle(job, step);
    const taken = job.take();
    if (taken === null) await output.clear();
    else if (typeof taken === 'string') changes.push(taken);
    else if (taken) await output.write(...taken);
  }
  return { changes };
}

// For the viewer. Any release may change it.

import { load } from './wasm/load.js';

export { FORMATS } from './api/formats.js';
export { type MetadataText, metadataTextsOf } from './api/metadata-texts.js';
export { fileProblem, messageOf, placeOf } from './api/problem.js';
export type { RulesMistake } from './api/rules-error.js';
export { LinkClock, TICK_MS } from './device/link-clock.js';
export * from './device/recorder.js';
export { BlobOutput } from './files/blob-output.js';
export { listDirectory } from './files/directory-handle.js';
export { failedRead, isFailedRead, leftOut } from './files/failed-read.js';
export { metadataInElf } from './files/firmware.js';
export {
  folderOf,
  isArrivals,
  isCaptureFile,
  isHidden,
  isMetadata,
  isShown,
} from './files/names.js';
export { shownUrl } from './http/shown-url.js';
// Each entry point has its own instance and classes, so the viewer takes these from here too.
export { diffTraces, FilterError, openTrace, RulesError, TraceError } from './index.js';
export type { ScanOrder } from './jobs/scan-order.js';
export type * from './viewer/anatomy-types.js';
export type * from './viewer/lane-types.js';
export type { Pending } from './viewer/pending-types.js';
export type {
  FieldText,
  FilterField,
  LossMap,
  Mark,
  Matches,
  Plot,
  Queries,
  Row,
  StreamReach,
  Totals,
} from './viewer/queries.js';
export { queriesOf } from './viewer/queries.js';
export type * from './viewer/survey-types.js';
export * from './viewer/text.js';

/** Starts this entry point's instance from the bytes of `ctf.wasm`, unless it is running. */
export function loadDecoder(wasm: Uint8Array | ArrayBuffer): Promise<void> {
  return load({ wasmName: 'ctf.wasm', loadWasm: async () => wasm });
}

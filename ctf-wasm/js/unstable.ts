// For the viewer. Any release may change it.

export type * from './anatomy-types.js';
export { BlobOutput } from './blob-output.js';
export { listDirectory } from './directory-handle.js';
export { failedRead, isFailedRead, leftOut } from './failed-read.js';
export { nameFor } from './format-names.js';
export type * from './lane-types.js';
export { LinkClock, TICK_MS } from './link-clock.js';
export { type MetadataText, metadataTextsOf } from './metadata-texts.js';
export { folderOf, isArrivals, isCaptureFile, isListed, isMetadata, isShown } from './names.js';
export type { Pending } from './pending-types.js';
export { fileProblem, messageOf, placeOf } from './problem.js';
export type {
  FieldText,
  LossMap,
  Mark,
  Matches,
  Plot,
  Queries,
  Row,
  StreamReach,
  Totals,
  Word,
} from './queries.js';
export { queriesOf } from './queries.js';
export * from './recorder.js';
export type { RulesMistake } from './rules-error.js';
export { savedText } from './saved-text.js';
export { shownUrl } from './shown-url.js';

// For the viewer. Any release may change it.

export { listDirectory } from './directory-handle.js';
export { fileProblem, messageOf, placeOf, unreadable } from './problem.js';
export type { FieldText, LossMap, Plot, Queries, Row, Totals } from './queries.js';
export { queriesOf } from './queries.js';

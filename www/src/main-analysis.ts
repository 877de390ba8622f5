import type { Status } from './protocol.js';

/** The analysis of the trace's rules, as against those of single plots. */
export function mainAnalysis(analyses: Status['analyses']) {
  return analyses?.find(({ isMain }) => isMain);
}

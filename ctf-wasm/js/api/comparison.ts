// Two runs side by side.

import type { OpenOptions } from './sources.js';
import type { StatisticsOptions } from './statistics.js';

export type * from './changes.js';

export type BaselineOptions = Omit<StatisticsOptions, 'begin' | 'end' | 'figuresOnly'>;

/** An assertion may be relative here, as in `cpu(*) < +10%`. Any other is on the later run. */
export interface DiffOptions extends BaselineOptions, Pick<OpenOptions, 'wasm'> {}

// What the metadata of a trace declares, in the same terms for every dialect.

export interface TraceMetadata {
  /** The folder that it is in. */
  readonly path: string;
  readonly dialect: 'draft' | 'ctf1' | 'prop' | 'ctf2';
  readonly uuid: string | undefined;
  /** As it was written, out of its packets. */
  readonly text: string;
  /** What the tracer says about itself and its target. */
  readonly environment: { readonly [name: string]: string | bigint };
  readonly clocks: readonly Clock[];
  readonly packetHeader: FieldType | undefined;
  readonly streamClasses: readonly StreamClass[];
  readonly eventClasses: readonly EventClass[];
}

export interface Clock {
  readonly name: string;
  readonly description: string | undefined;
  /** Cycles in a second. */
  readonly frequency: bigint;
  /** The time at cycle zero. */
  readonly offsetNs: bigint;
  /** What it counts from, such as `unix-epoch`. */
  readonly origin: string | undefined;
}

export interface StreamClass {
  readonly id: bigint;
  /** The name of the clock that times its events. */
  readonly clock: string | undefined;
  /** It includes the sizes, times and counters, which events leave out. */
  readonly packetContext: FieldType | undefined;
  readonly eventHeader: FieldType | undefined;
  readonly streamContext: FieldType | undefined;
}

export interface EventClass {
  readonly id: bigint;
  readonly name: string | undefined;
  /** The id of its stream class. */
  readonly streamClass: bigint;
  readonly logLevel: number | undefined;
  readonly eventContext: FieldType | undefined;
  readonly payload: FieldType | undefined;
}

/** `bits` and `length` are undefined where they vary. The length of a string or a blob is in bytes. */
export type FieldType =
  | { readonly kind: 'null' | 'boolean' }
  | ({ readonly kind: 'integer' } & IntegerType)
  | ({ readonly kind: 'enumeration'; readonly mappings: readonly Mapping[] } & IntegerType)
  | {
      readonly kind: 'bit-map';
      readonly bits: number | undefined;
      readonly mappings: readonly Mapping[];
    }
  | { readonly kind: 'float'; readonly bits: number }
  | {
      readonly kind: 'string';
      readonly encoding: 'utf-8' | 'utf-16' | 'utf-32';
      readonly length: number | undefined;
    }
  | { readonly kind: 'blob'; readonly length: number | undefined }
  | { readonly kind: 'structure' | 'union'; readonly members: readonly Member[] }
  | { readonly kind: 'array'; readonly length: number | undefined; readonly element: FieldType }
  | { readonly kind: 'optional'; readonly present: FieldType }
  | { readonly kind: 'variant'; readonly options: readonly Member[] };

export interface IntegerType {
  readonly bits: number | undefined;
  readonly signed: boolean;
  /** The base to show it in. */
  readonly base: 2 | 8 | 10 | 16;
}

export interface Member {
  readonly name: string;
  readonly type: FieldType;
}

export interface Mapping {
  readonly label: string;
  /** Of values or, in a bit map, of bits. Both ends are included. */
  readonly ranges: readonly (readonly [bigint, bigint])[];
}

// How an event class is flattened, as `src/shape.rs` writes it.

export type Form = 'number' | 'unsigned' | 'signed' | 'wide';

export interface IntegerShape {
  readonly kind: 'integer';
  readonly form: Form;
  /** Absent for a variable length. */
  readonly bits?: number;
  readonly base: number;
  readonly labelSet?: number;
  readonly field: number;
}

export type Shape =
  | { readonly kind: 'null' | 'boolean' | 'float' | 'text' | 'blob' }
  | IntegerShape
  | { readonly kind: 'structure'; readonly members: readonly [string, Shape][] }
  | { readonly kind: 'array'; readonly element: Shape }
  | { readonly kind: 'choice'; readonly options: readonly Shape[] };

export type LabelSets = readonly (readonly string[])[];

/** What the value of an integer points to, if anything. */
export type Namer = (field: number, value: number | bigint) => string | undefined;

export interface ClassShape {
  readonly id: bigint;
  readonly name?: string;
  readonly packetContext?: Shape;
  readonly streamContext?: Shape;
  readonly eventContext?: Shape;
  readonly payload?: Shape;
  readonly labelSets: LabelSets;
  /** Whether it is a log line. */
  readonly hasMessage?: boolean;
  /** Added to it if a program names addresses. */
  readonly namer?: Namer;
}

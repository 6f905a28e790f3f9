import type { Bar } from '../market/bar.ts';
import type { BufferKind } from './indicator.ts';
import type { Parameter } from './parameters.ts';

/** An indicator's arithmetic. What `step` writes during the first `warmup - 1` bars is ignored. */
export interface Formula {
  readonly warmup: number;
  readonly step: (bar: Bar, out: Float64Array) => void;
}

export type Arguments = Record<string, number | string>;

export interface Definition<Values = Arguments> {
  readonly title: string;
  /** In the order of the MQL5 function. One named `shift` delays every buffer; `create` may ignore it. */
  readonly parameters: { readonly [Name in keyof Values]: Parameter<Values[Name]> };
  /** The kind of the only buffer, or of each buffer by name. */
  readonly buffers: BufferKind | Readonly<Record<string, BufferKind>>;
  create(values: Values, point: number): Formula;
}

/** Types `create` by the parameters. */
export function defineIndicator<Values extends Arguments>(definition: Definition<Values>): Definition {
  return definition;
}

export type ValuesOf<Parameters extends Record<string, Parameter>> = {
  [Name in keyof Parameters]: Parameters[Name]['defaultValue'];
};

import type { SymbolSpec } from './symbol-spec.ts';
import type { Timeframe } from './timeframe.ts';

/** The symbol and timeframe of a bar series. */
export interface Instrument {
  symbol: string;
  timeframe: Timeframe;
  spec: SymbolSpec;
  /** Where `spec` came from. `option` is a contract size from the user. With `unknown` only its digits, point and tick size are real: results are in points. */
  specSource: 'broker' | 'name' | 'option' | 'unknown';
}

import { setTimeout as sleep } from 'node:timers/promises';
import type { BarSeries } from '../market/bar-series.ts';
import type { Instrument } from '../market/instrument.ts';
import { inferSymbolSpec, findStandardSymbol } from '../market/standard-symbols.ts';
import { madeUpBars } from '../market/synthetic-bars.ts';
import type { SimulatedTerminal } from './simulated-terminal.ts';

export const SYNTHETIC_LABEL = 'Synthetic bars';
export const SYNTHETIC_WARNING =
  'These bars are synthetic, with trends planted for the models to find. The result says nothing of real markets.';

/** More would only make the demonstration slow. Earlier bars go as history. */
export const MAX_SIGNALS = 20_000;
const MIN_HISTORY_BARS = 50;
const WATCH_HISTORY_BARS = 2000;
const PING_INTERVAL_MS = 2000;

export function createSyntheticBarFile(): { bars: BarSeries; instrument: Instrument } {
  const spec = inferSymbolSpec(5, findStandardSymbol('EURUSD'));
  return {
    bars: madeUpBars({ count: 5000, seed: 1, drift: 0.25, flipChance: 1 / 100 }),
    instrument: { symbol: 'MADEUP', timeframe: 'H1', spec, specSource: 'name' },
  };
}

/** The index of the first bar that gets a signal. With `isWatched`, the warm-up bars are sent as history. */
export function getFirstSignalIndex({ length }: BarSeries, isWatched: boolean): number {
  const half = Math.max(0, Math.floor(length / 2) - 1);
  return isWatched
    ? Math.min(WATCH_HISTORY_BARS, half)
    : Math.max(Math.min(MIN_HISTORY_BARS, half), length - 1 - MAX_SIGNALS);
}

/** Plays one bar every `intervalMs`, and then sends pings, until `signal` aborts. */
export async function replayBars(terminal: SimulatedTerminal, intervalMs: number, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    await (terminal.hasBars ? terminal.step() : terminal.ping());
    await sleep(terminal.hasBars ? intervalMs : PING_INTERVAL_MS, undefined, { signal }).catch(() => {});
  }
}

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { madeUpBars } from '../../../src/market/synthetic-bars.ts';
import { DAY, formatTime, parseTime } from '../../../src/market/time.ts';
import { createTempDirectory } from '../../support/cli.ts';
import { findFixturePath } from '../../support/prerequisites.ts';

/** Each real bar file, and the parameters of a synthetic one with a similar price and volatility. */
const SYNTHETIC_MARKETS = {
  'GBPUSD_D1_2015-2026.csv': { price: 1.5, volatility: 0.005, barSeconds: DAY, from: '2010-01-04' },
  'GBPUSD_H4_2015-2026.csv': { price: 1.5, volatility: 0.002, barSeconds: 14_400, from: '2015-10-05' },
  'USDJPY_H4_2015-2026.csv': { price: 120, volatility: 0.002, barSeconds: 14_400, from: '2015-10-05' },
  'XAUUSD_M5_2025.csv': { price: 3000, volatility: 0.001, barSeconds: 300, from: '2025-01-06' },
};
export type BarFileName = keyof typeof SYNTHETIC_MARKETS;

/** Weekdays only, so that weekend gaps and triple swaps occur. */
export function writeSyntheticFile(name: BarFileName, options = {}): string {
  const { from, ...market } = SYNTHETIC_MARKETS[name];
  const bars = madeUpBars({
    ...market,
    count: 4200,
    seed: 1,
    autocorrelation: 0.1,
    start: parseTime(from),
    ...options,
  });
  const rows = [...bars]
    .filter(({ time }) => new Date(time * 1000).getUTCDay() % 6 !== 0)
    .map((bar) => [formatTime(bar.time), bar.open, bar.high, bar.low, bar.close, bar.tickVolume, bar.spread]);
  const path = join(createTempDirectory(), name);
  writeFileSync(path, ['time,open,high,low,close,tick_volume,spread', ...rows, ''].join('\n'));
  return path;
}

/** Synthetic bars always, and the real files where they exist. */
export function listBarSources(names: BarFileName[]) {
  const findRealFile = (name: BarFileName) => findFixturePath(`bars/${name}`)!;
  return [
    { source: 'synthetic', getPath: writeSyntheticFile },
    ...(names.every(findRealFile) ? [{ source: 'real', getPath: findRealFile }] : []),
  ];
}

import type { BarSeries } from '../src/market/bar-series.ts';
import { formatTime } from '../src/market/time.ts';
import { writeOutputFile } from '../src/io/output-file.ts';

const BARS_PER_CHUNK = 2000;

function* generateChunks(bars: BarSeries, digits: number): Generator<string> {
  yield '<DATE>\t<TIME>\t<OPEN>\t<HIGH>\t<LOW>\t<CLOSE>\t<TICKVOL>\t<VOL>\t<SPREAD>\r\n';
  for (let start = 0; start < bars.length; start += BARS_PER_CHUNK) {
    const lines = [...bars.slice(start, start + BARS_PER_CHUNK)].map((bar) => {
      const time = formatTime(bar.time).replaceAll('-', '.').split(' ');
      const prices = [bar.open, bar.high, bar.low, bar.close].map((price) => price.toFixed(digits));
      return `${[...time, ...prices, bar.tickVolume, bar.realVolume, bar.spread].join('\t')}\r\n`;
    });
    yield lines.join('');
  }
}

/** Writes bars in MT5's export format. */
export function writeMt5Export(path: string, bars: BarSeries, digits = 5): void {
  writeOutputFile(path, generateChunks(bars, digits), []);
}

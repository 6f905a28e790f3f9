import type { Command } from 'commander';
import { BAR_FIELDS } from '../../market/bar.ts';
import type { BarSeries } from '../../market/bar-series.ts';
import { formatTime } from '../../market/time.ts';
import type { BarFileOptions } from '../../data/bar-file.ts';
import type { CsvCell } from '../../io/csv-output.ts';
import { addBarFileOptions, loadBarFile } from '../bar-file-options.ts';
import { printNote, printCsv } from '../print.ts';

const SPEC_SOURCES = {
  broker: "the broker's specification",
  name: 'the usual contract for that name',
  option: 'from --contract-size',
  unknown: 'contract unknown, so results are in points',
};

function* generateRows(bars: BarSeries): Generator<CsvCell[]> {
  for (const { time, open, high, low, close, tickVolume, spread, realVolume } of bars) {
    yield [formatTime(time), open, high, low, close, tickVolume, spread, realVolume];
  }
}

export function registerCommand(command: Command): void {
  addBarFileOptions(command.argument('<file>', 'a bar file')).action(async (path: string, options: BarFileOptions) => {
    const { bars, instrument } = loadBarFile(path, options);
    const { symbol, timeframe, spec, specSource } = instrument;
    const span = `${formatTime(bars.time(0))} to ${formatTime(bars.time(bars.length - 1))}`;
    printNote(
      `${symbol} ${timeframe}, ${span}; bars: ${bars.length}; digits: ${spec.digits}; ${SPEC_SOURCES[specSource]}.`,
    );
    await printCsv(BAR_FIELDS, generateRows(bars));
  });
}

import type { Command } from 'commander';
import { serializeSignals } from '../../reporting/csv/per-bar-csv.ts';
import { getMemoryWarning } from '../../strategy/memory.ts';
import { forecastAll } from '../../workers/forecast-all.ts';
import { addBarSourceOptions, loadBarSource, type BarSourceOptions } from '../bar-source.ts';
import { printCsv, printNote, printWarning } from '../print.ts';

export function registerCommand(command: Command): void {
  addBarSourceOptions(command).action(async (file: string | undefined, options: BarSourceOptions) => {
    const { bars, strategy } = await loadBarSource(file, options);
    const { tables, warnings } = await forecastAll(strategy, bars);
    warnings.forEach(printWarning);
    const memoryWarning = getMemoryWarning(strategy, bars, 0);
    if (memoryWarning) printNote(memoryWarning);
    const { header, rows } = serializeSignals(bars, strategy, tables);
    await printCsv(header, rows);
  });
}

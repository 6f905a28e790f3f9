import { generateCsvChunks } from '../../io/csv-output.ts';
import type { OptimizeResult } from '../../research/optimize-result.ts';
import { isEligible } from '../../research/search/criteria.ts';
import { serializeMetrics } from '../json/research-json.ts';
import { getSettingCells } from '../text/research-text.ts';

/** The public CSV of `optimize`: every trial, best first. */
export function formatTrialsCsv({ plan, trials }: OptimizeResult): Iterable<string> {
  const header = [
    ...plan.ranges.map(({ path }) => path),
    ...Object.keys(serializeMetrics(trials[0].metrics)),
    'mayWin',
  ];
  const rows = trials.map((trial) => [
    ...getSettingCells(plan.ranges, trial.point),
    ...Object.values(serializeMetrics(trial.metrics)),
    isEligible(trial, plan),
  ]);
  return generateCsvChunks(header, rows);
}

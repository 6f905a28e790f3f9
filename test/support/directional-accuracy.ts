import { Forecaster } from '../../src/models/forecaster.ts';
import { madeUpBars, type MadeUpMarket } from '../../src/market/synthetic-bars.ts';
import { modelJobs } from '../../src/strategy/model-jobs.ts';
import { parseStrategy } from '../../src/strategy/schema.ts';

/** A model's directional accuracy in percent on the last 15,000 of 20,000 synthetic bars, for each seed. */
export function measureDirectionalAccuracy(model: object, market: Partial<MadeUpMarket>, seedCount = 10): number[] {
  return Array.from({ length: seedCount }, (_, seed) => {
    const bars = madeUpBars({ count: 20_000, seed: seed + 1, ...market });
    const [job] = modelJobs(parseStrategy({ seed, models: { model } }));
    const table = new Forecaster(job).run(bars);
    let correctCount = 0;
    let moveCount = 0;
    for (let row = 4999; row < bars.length - 1; row++) {
      const change = bars.close(row + 1) - bars.close(row);
      if (change !== 0) moveCount++;
      if (change * table.change(row) > 0) correctCount++;
    }
    return (100 * correctCount) / moveCount;
  });
}

export const computeMean = (values: number[]) => values.reduce((sum, value) => sum + value) / values.length;

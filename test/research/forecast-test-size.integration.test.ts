import { expect, test } from 'vitest';
import { Random } from '../../src/math/random.ts';
import { runClarkWestTest, runDieboldMarianoTest } from '../../src/research/significance/forecast-tests.ts';

// Persistent forecasts without skill make the loss differentials as autocorrelated as the overlapping changes.
test.each([5, 20])('both tests reject about 5% of true null hypotheses at horizon %i', (horizon) => {
  const [sampleCount, rowCount, persistence] = [1500, 2000, 0.98];
  const random = new Random(horizon);
  const rejections = { clarkWest: 0, dieboldMariano: 0 };
  for (let sample = 0; sample < sampleCount; sample++) {
    let price = 0;
    const prices = new Float64Array(rowCount + horizon).map(() => (price += random.normal()));
    const changes = prices.subarray(horizon).map((later, row) => later - prices[row]);
    const [first, second] = [0, 1].map(() => {
      let forecast = 0;
      return changes.map((change) => change - (forecast = persistence * forecast + 0.02 * random.normal()));
    });
    if (runClarkWestTest(changes, first, { horizon })!.pValue < 0.05) rejections.clarkWest++;
    if (runDieboldMarianoTest(first, second, { horizon })!.pValue < 0.05) rejections.dieboldMariano++;
  }
  for (const count of Object.values(rejections)) expect(Math.abs(count / sampleCount - 0.05)).toBeLessThan(0.02);
});

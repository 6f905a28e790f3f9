import { describe, expect, test } from 'vitest';
import { computeNormalCdf } from '../../src/math/normal-cdf.ts';
import { computeShiftedGains } from '../../src/research/significance/circular-shifts.ts';
import { computeNormalQuantile, computeStudentPValue } from '../../src/research/significance/distributions.ts';
import { runClarkWestTest, runDieboldMarianoTest } from '../../src/research/significance/forecast-tests.ts';
import {
  computeBlockSharpe,
  computeBlockSums,
  estimateOverfitting,
} from '../../src/research/significance/overfitting.ts';
import {
  computeDeflatedSharpe,
  computeExpectedMaxSharpe,
  computeMinTrackRecordLength,
  computeProbabilisticSharpe,
  computeReturnMoments,
} from '../../src/research/significance/sharpe.ts';

const toFloats = (values: number[]) => Float64Array.from(values);

describe('distributions, against SciPy', () => {
  test('normal', () => {
    expect(computeNormalCdf(0)).toBe(0.5);
    expect(computeNormalCdf(-1)).toBeCloseTo(0.15865525393145707, 14);
    expect(computeNormalCdf(5)).toBeCloseTo(0.9999997133484281, 14);
    expect(computeNormalCdf(-Infinity)).toBe(0);
    expect(computeNormalQuantile(0.975)).toBeCloseTo(1.959963984540054, 12);
    expect(computeNormalQuantile(1 - 1e-6)).toBeCloseTo(4.753424308817087, 8);
  });

  test.each([
    [1, 1, 0.5000000000000001],
    [-2, 2, 0.18350341907227397],
    [2.5, 3, 0.08770664700806556],
    [0.3, 10, 0.7703206075657986],
    [1.96, 50000, 0.05000133611343098],
  ])('t = %f on %i degrees', (t, degrees, expected) => {
    expect(computeStudentPValue(t, degrees)).toBeCloseTo(expected, 10);
  });
});

// The examples of Bailey and Lopez de Prado, as the pypbo package tests them.
describe('Sharpe ratios', () => {
  test.each([
    [24, 0, 3, 0.9815912361],
    [24, -2.448, 10.164, 0.9132343069],
    [36, -2.448, 10.164, 0.9534087812],
  ])('probabilistic, over %i months with skewness %f', (count, skewness, kurtosis, expected) => {
    expect(computeProbabilisticSharpe({ count, sharpe: 1.585 / Math.sqrt(12), skewness, kurtosis })).toBeCloseTo(
      expected,
      9,
    );
  });

  test('minimum track record', () => {
    const moments = { count: 0, sharpe: 2 / Math.sqrt(250), skewness: 0, kurtosis: 3 };
    expect(computeMinTrackRecordLength(moments, 0.95, 1 / Math.sqrt(250))! / 250).toBeCloseTo(2.7311878017, 9);
    expect(computeMinTrackRecordLength({ ...moments, sharpe: -0.1 }, 0.95)).toBeNull();
  });

  test.each([
    [100, -3, 10, 0.1131720019, 0.9003968344],
    [46, -3, 10, 0.1003623706, 0.9505017069],
    [88, 0, 3, 0.1111457618, 0.9504908167],
  ])('deflated, after %i trials', (trials, skewness, kurtosis, benchmark, expected) => {
    const moments = { count: 1250, sharpe: 2.5 / Math.sqrt(250), skewness, kurtosis };
    expect(computeExpectedMaxSharpe(trials, 0.5 / 250)).toBeCloseTo(benchmark, 9);
    expect(computeDeflatedSharpe(moments, trials, 0.5 / 250)).toBeCloseTo(expected, 9);
  });

  test('one trial deflates nothing', () => expect(computeExpectedMaxSharpe(1, 0.5)).toBe(0));

  test('the moments of returns have raw kurtosis, as SciPy gives with fisher=False', () => {
    const moments = computeReturnMoments(toFloats([5, -2, 2, 1, 4, 0, -3, 13]));
    expect(moments.sharpe).toBeCloseTo(0.49576861221131435, 12);
    expect(moments.skewness).toBeCloseTo(1.0719079685457573, 12);
    expect(moments.kurtosis).toBeCloseTo(3.4259563186466355, 12);
  });

  test('constant returns give a probability of 0.5', () => {
    expect(computeProbabilisticSharpe(computeReturnMoments(new Float64Array(50)))).toBe(0.5);
  });
});

describe('probability of backtest overfitting', () => {
  function createTrial(returns: number[]) {
    let equity = 100;
    return computeBlockSums(toFloats(returns.map((change) => (equity += change))), 100, 4);
  }
  const columns = [
    [5, -2, 2, 1, 4, 0, -3, 3],
    [4, -2, 1, 3, -3, 0, -3, -3],
    [3, 4, 0, -2, 3, 0, 0, 1],
    [4, -1, 3, 5, 1, 2, 0, 5],
  ];

  test('a fixture whose ranks agree with the R package pbo', () => {
    const result = estimateOverfitting(columns.map(createTrial));
    expect(result.probability).toBe(1 / 3);
    expect(result.lossProbability).toBe(1 / 6);
    // In-sample blocks 12, 34, 13, 24, 14, 23.
    const logits = [1.386294, 1.386294, -1.386294, 0.405465, -0.405465, 0.405465];
    expect(result.logits).toEqual(logits.map((logit) => expect.closeTo(logit, 6)));
    expect(computeBlockSharpe(createTrial(columns[3]), [0, 1])).toBeCloseTo(1.045645, 6);
    expect(computeBlockSharpe(createTrial(columns[2]), [1, 3])).toBeCloseTo(-0.19868, 6);
  });

  test('a trial that is always best gives 0, and identical trials give 1', () => {
    expect(estimateOverfitting([...columns, [9, 8, 9, 8, 9, 8, 9, 8]].map(createTrial)).probability).toBe(0);
    expect(estimateOverfitting([columns[0], columns[0], columns[0]].map(createTrial)).probability).toBe(1);
  });

  test('remainder bars are dropped from the start', () => {
    expect(createTrial([70, -30, ...columns[0]])).toEqual(createTrial(columns[0]));
  });
});

describe('forecast comparisons', () => {
  // The example of johntwk/Diebold-Mariano-Test. R's forecast::dm.test gives all five results.
  const published = [
    toFloats([
      -70, -25, 5, -51, -7, -80, 11, -36, 16, -84, 71, 23, -56, -4, -7, -38, 81, 45, -74, -55, 41, 75, -65, -35, -46, 8,
      14, -67, -2, -27, 0, -19, 40, -25, -51, 33, -47, 80, 15, -22, 11, 77, 9, 4, 7, 31, 45, 61, 71, -1, 43, -20, -13,
      88, -56, -41, 51, 41, -23, -10, 0, -51, -19, 47, -78, 25, -50, 33, 73, 51, 21, 67, -9, -50, -2, -66, 27, 85, 14,
      57, -15, 6, -14, 41, -31, -54, 87, 29, -19, -64, -19, -65, -32, -24, -18, 40, 7, 53, -16, -7,
    ]),
    toFloats([
      -45, -74, 22, -44, 51, -84, 39, 6, 3, -15, 8, 25, -13, -9, -12, -74, 66, 46, 4, -59, 27, 65, -87, 22, -67, 48,
      -28, 6, 75, 8, -27, 23, 88, -26, -52, -4, -37, 9, -30, 3, -20, 33, -6, 67, -64, 21, -34, 1, 17, 6, 47, 36, -7, 44,
      -68, -5, 87, 12, 6, -18, 9, -12, -70, 19, -52, 33, -81, 44, -8, 25, 56, -5, -23, -19, 25, -69, -10, 34, -53, -24,
      -41, -1, 16, 42, -61, 26, 2, 28, 14, -8, 71, -66, 30, 47, 21, -23, 2, -3, 43, 30,
    ]),
  ];
  const small = [toFloats([1, 2, 3, 3, -2, 1, -1, 2, -3, 2]), toFloats([1, -1, 1, 2, -1, 1, 0, -1, 2, -2])];

  test.each([
    [{ power: 1 }, published, 1.3275742446, 0.1873719562],
    [{ power: 2 }, published, 1.2112523589, 0.2286821038],
    [{ power: 4 }, published, 0.9124498079, 0.363748617],
    [{ horizon: 1 }, small, 3.33081666, 0.0087876529],
    [{ horizon: 2 }, small, 2.5751852258, 0.0299321007],
  ])('Diebold-Mariano with %j', (options, [first, second], statistic, pValue) => {
    expect(runDieboldMarianoTest(first, second, options)).toEqual({
      statistic: expect.closeTo(statistic, 9),
      pValue: expect.closeTo(pValue, 9),
    });
  });

  test('identical forecasts have no statistic', () => expect(runDieboldMarianoTest(small[0], small[0])).toBeNull());

  test('Clark-West, against the formula in NumPy', () => {
    expect(runClarkWestTest(small[0], small[1])).toEqual({
      statistic: expect.closeTo(3.4088414299864724, 12),
      pValue: expect.closeTo(0.00032619694660543207, 12),
    });
  });
});

describe('circular shifts', () => {
  const positions = toFloats([0, 1, 1, -2, -2, 0, 1, 0, 0, -1, 3, 3]);
  const priceChanges = toFloats([3, -1, 4, 1, -5, 9, -2, 6, 5, -3, 5, 8]);
  const computeGain = (shift: number) =>
    positions.reduce((sum, lots, bar) => sum + lots * priceChanges[(bar + shift) % 12], 0);

  test('equal a bar-by-bar sum, and keep the look-back away on both sides', () => {
    expect(computeShiftedGains(positions, priceChanges, 2)).toEqual(
      [2, 3, 4, 5, 6, 7, 8, 9, 10].map((shift) => computeGain(shift) - computeGain(0)),
    );
  });

  test('a look-back longer than the history leaves the middle half', () => {
    expect(computeShiftedGains(positions, priceChanges, 250)).toHaveLength(7);
  });
});

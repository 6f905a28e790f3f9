import { describe, expect, it } from 'vitest';
import { computeDecay } from '../../src/models/decay.ts';
import { Random } from '../../src/math/random.ts';
import { MinMaxScaler } from '../../src/features/scalers.ts';
import { Som } from '../../src/models/som/som.ts';
import miniSom from './fixtures/som-by-minisom.json' with { type: 'json' };

const expectClose = (actual, expected) => {
  expect(actual.length).toBe(expected.length);
  expected.forEach((value, index) => expect(Math.abs(actual[index] - value)).toBeLessThan(1e-12));
};

describe('the values printed in "Data Science and Machine Learning, Part 14"', () => {
  const createRows = () =>
    [
      [1.2, 2.3],
      [0.7, 1.8],
      [3.6, 4.8],
      [2.8, 3.9],
      [5.2, 6.7],
      [4.8, 5.6],
    ].map((row) => Float64Array.from(row));

  function trainSom(samples, epochs) {
    const som = new Som(1, 2, 2);
    som.weights.set([0.005340739158299509, 0.5453352458265939, 0.01220740379039888, 0.9172643208105716]);
    for (let epoch = 0; epoch < epochs; epoch++) for (const sample of samples) som.learn(sample, 0.01, 0);
    return som;
  }

  it('starts at the printed distances', () => {
    const distances = [0, 1].map((unit) => trainSom([], 0).distance(unit, createRows()[0]));
    expectClose(distances, [2.122748018266242, 1.822857430002081]);
  });

  it('hold unscaled', () => {
    const som = trainSom(createRows(), 100);
    expectClose(som.weights, [0.75086979456201, 1.737580668068743, 4.028060179594681, 5.173650598091957]);
    expect(createRows().map((row) => som.nearest(row))).toEqual([0, 0, 1, 1, 1, 1]);
  });

  it('hold with min-max scaling, and for new rows', () => {
    const scaler = new MinMaxScaler(2);
    const samples = createRows();
    const newSamples = [Float64Array.of(0.5, 1.5), Float64Array.of(5.5, 6)];
    samples.forEach((row) => scaler.observe(row));
    [...samples, ...newSamples].forEach((row) => scaler.scale(row));
    const som = trainSom(samples, 1000);
    expectClose(som.weights, [0.1937869656464888, 0.1779676215121214, 0.8527427060068337, 0.7964618795904062]);
    expect([...samples, ...newSamples].map((row) => som.nearest(row))).toEqual([0, 0, 1, 0, 1, 1, 0, 1]);
  });
});

it('agrees with MiniSom, to 1e-12', () => {
  const som = new Som(miniSom.rows, miniSom.columns, 3);
  const samples = miniSom.samples.map((row) => Float64Array.from(row));
  const getDecayedValue = (start, step) =>
    computeDecay({ schedule: 'inverse', start, floor: 0, halfLife: miniSom.halfLife }, step);
  som.weights.set(miniSom.start);
  samples.forEach((sample, step) =>
    som.learn(sample, getDecayedValue(miniSom.rate, step), getDecayedValue(miniSom.radius, step)),
  );
  expectClose(som.weights, miniSom.weights);
  expect(samples.map((sample) => som.nearest(sample))).toEqual(miniSom.winners);
  const distances = samples.map((sample) => som.distance(som.nearest(sample), sample));
  expectClose([distances.reduce((sum, distance) => sum + distance) / samples.length], [miniSom.quantisationError]);
});

it.each([3, 40])('finds the nearest and second nearest units with %i inputs', (inputs) => {
  const random = new Random(inputs);
  const som = new Som(5, 7, inputs);
  som.weights.set(som.weights.map(() => random.normal()));
  const sample = new Float64Array(inputs).map(() => random.normal());
  const [first, second] = Array.from({ length: 35 }, (_, unit) => unit).sort(
    (a, b) => som.distance(a, sample) - som.distance(b, sample),
  );
  expect([som.nearest(sample), som.nearest(sample, first)]).toEqual([first, second]);
});

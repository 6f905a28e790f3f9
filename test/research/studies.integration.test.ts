import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { madeUpBars } from '../../src/market/synthetic-bars.ts';
import { formatTime } from '../../src/market/time.ts';
import { Random } from '../../src/math/random.ts';
import { createTempDirectory, runBarwire } from '../support/cli.ts';
import { findFixturePath } from '../support/prerequisites.ts';
import { runJsonCommand, writeBarFile } from './fixtures.ts';

function writeCsvFile(rows: unknown[][], name = 'table.csv') {
  const path = join(createTempDirectory(), name);
  writeFileSync(path, rows.join('\n'));
  return path;
}

const readCsv = (path: string) =>
  readFileSync(path, 'utf8')
    .trim()
    .split('\n')
    .map((line) => line.split(','));

const runStudy = (...args: string[]) => runJsonCommand(args);

async function runExpectingError(...args: string[]) {
  const { code, stdout, stderr } = await runBarwire(args);
  expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
  return stderr;
}

const randomWalk = [...madeUpBars({ count: 2000, seed: 1 })];
const randomWalkFile = writeBarFile(randomWalk);

describe('reduce', () => {
  const realBars = findFixturePath('bars');

  test.for(realBars ? readdirSync(realBars) : [])('every method is finite with all features on %s', async (name) => {
    const { inputs, methods } = await runStudy('reduce', join(realBars!, name), '--iterations', '10');
    expect(inputs).toHaveLength(56);
    expect(methods.map(({ method }) => method)).toEqual(['none', 'pca', 'svd', 'nmf']);
    for (const { explainedVariance, trainR2, testR2 } of methods) {
      expect([explainedVariance, trainR2, testR2].every(Number.isFinite)).toBe(true);
      // More would mean a leak.
      expect(testR2).toBeLessThan(0.01);
    }
  });

  test('finds a planted drift, and nothing in a random walk', async () => {
    const drifting = await runStudy(
      'reduce',
      writeBarFile(madeUpBars({ count: 6000, seed: 1, drift: 0.3, flipChance: 0.005 })),
    );
    for (const { testR2 } of drifting.methods) expect(testR2).toBeGreaterThan(0.02);
    expect(drifting.conclusion).toContain('more than chance explains');

    const { methods, baseline, conclusion } = await runStudy('reduce', randomWalkFile);
    expect(conclusion).not.toContain('more than chance explains');
    expect(baseline).toMatchObject({ name: 'no change', testR2: expect.closeTo(0, 1) });
    const [, pca, , nmf] = methods;
    expect(pca.varianceCurve.findIndex((fraction) => fraction >= 0.9)).toBe(pca.components - 1);
    expect(nmf.components).toBe(pca.components);
    expect(nmf.explainedVariance).toBeGreaterThan(0.85);
  });

  test('fits on the training rows alone: changing later bars changes none of their components', async () => {
    const alteredBars = randomWalk.map((bar, index) =>
      index < 1500 ? bar : { ...bar, high: bar.high + 0.05, tickVolume: 1e6 },
    );
    const outputDirectories = [createTempDirectory(), createTempDirectory()];
    const { trainRows } = await runStudy('reduce', randomWalkFile, '--out', outputDirectories[0], '--horizon', '3');
    await runStudy('reduce', writeBarFile(alteredBars), '--out', outputDirectories[1], '--horizon', '3');
    for (const method of ['none', 'pca', 'svd', 'nmf']) {
      const [original, changed] = outputDirectories.map((out) => readCsv(join(out, `${method}.csv`)).slice(1));
      expect(changed.slice(0, trainRows)).toEqual(original.slice(0, trainRows));
      expect(changed.at(-1)).not.toEqual(original.at(-1));
      expect(original.slice(trainRows - 1, trainRows + 3).map((row) => row[1])).toEqual([
        'train',
        'gap',
        'gap',
        'test',
      ]);
      if (method === 'nmf')
        expect(original.every((row) => row.slice(2, -1).every((cell) => Number(cell) >= 0))).toBe(true);
    }
  });

  describe('on a table', () => {
    const EMPTY = '1.7976931348623157e+308';
    const random = new Random(1);
    const rows = Array.from({ length: 100 }, (_, row) => {
      const [a, b] = [random.normal(), random.normal()];
      return [row === 10 ? EMPTY : a, b, 7, row % 9 ? EMPTY : row, 2 * a - b];
    });
    const file = writeCsvFile([['a', 'b', 'same', 'marks', 'y'], ...rows]);

    test('takes EMPTY_VALUE for missing, names what it drops, and forecasts the next change', async () => {
      const out = createTempDirectory();
      expect(await runStudy('reduce', file, '--out', out, '--methods', 'pca')).toMatchObject({
        inputs: ['a', 'b', 'y'],
        dropped: [{ name: 'marks' }, { name: 'same', reason: 'constant' }],
        trainRows: 68,
        testRows: 30,
      });
      const reduced = readCsv(join(out, 'pca.csv'));
      expect(reduced[0]).toEqual(['row', 'part', 'pca1', 'pca2', 'target']);
      expect([reduced[10][0], reduced[11][0]]).toEqual(['10', '12']);
      expect(Number(reduced[10].at(-1))).toBe(Number(rows[10][4]) - Number(rows[9][4]));
    });

    test('can forecast a column from the rest of its row', async () => {
      const { inputs, methods, baseline } = await runStudy('reduce', file, '--target', 'y', '--same-row');
      expect(inputs).toEqual(['a', 'b']);
      expect(methods[0].testR2).toBeCloseTo(1, 10);
      expect(baseline).toMatchObject({ name: 'training mean', trainR2: 0 });
    });

    test('rejects invalid options, with a hint', async () => {
      expect(await runExpectingError('reduce', file, '--target', 'mark')).toContain('Did you mean "marks"?');
      expect(await runExpectingError('reduce', file, '--components', '4')).toContain('cannot come from 3 inputs');
      expect(await runExpectingError('reduce', file, '--target', 'same')).toContain('nothing to forecast');
      expect(await runExpectingError('reduce', file, '--report', file)).toContain('would be overwritten');
    });
  });

  test('says how many bars it needs, and never reads a damaged bar file as a table', async () => {
    expect(await runExpectingError('reduce', writeBarFile(randomWalk.slice(0, 50)))).toContain('needs 78 bars, has 50');
    expect(await runExpectingError('reduce', writeBarFile(randomWalk.slice(0, 80)))).toContain('needs 88 bars, has 80');
    expect(
      await runExpectingError('reduce', writeBarFile(randomWalk.with(99, { ...randomWalk[99], high: 0.5 }))),
    ).toContain('line 101');
  });
});

describe('cluster', () => {
  const article = writeCsvFile([
    [1.2, 2.3],
    [0.7, 1.8],
    [3.6, 4.8],
    [2.8, 3.9],
    [5.2, 6.7],
    [4.8, 5.6],
  ]);
  const toCloseMatchers = (values: number[]) => values.map((value) => expect.closeTo(value, 12));
  const getClusters = (rows: { cluster: number }[]) => rows.map(({ cluster }) => cluster);

  test('gives the Kohonen article’s published values', async () => {
    const raw = await runStudy('cluster', article, '--article', '--scaling', 'none', '--epochs', '100');
    expect(raw.clusters.flatMap(({ centre }) => centre)).toEqual(
      toCloseMatchers([0.75086979456201, 1.737580668068743, 4.028060179594681, 5.173650598091957]),
    );
    expect(getClusters(raw.members)).toEqual([0, 0, 1, 1, 1, 1]);

    const scaled = await runStudy(
      'cluster',
      article,
      '--article',
      '--assign',
      writeCsvFile([
        [0.5, 1.5],
        [5.5, 6],
      ]),
    );
    const weights = scaled.clusters.flatMap(({ centre: [x, y] }) => [(x - 0.7) / 4.5, (y - 1.8) / 4.9]);
    expect(weights).toEqual(
      toCloseMatchers([0.1937869656464888, 0.1779676215121214, 0.8527427060068337, 0.7964618795904062]),
    );
    expect(getClusters(scaled.members)).toEqual([0, 0, 1, 0, 1, 1]);
    expect(getClusters(scaled.assigned)).toEqual([0, 1]);
  });

  test('measures the map: errors, U-matrix and hits', async () => {
    const file = writeCsvFile([['x'], [0.1], [0.3], [0.9]]);
    // Untrained, the units keep MathRand's first values from seed 42.
    const [a, b, c, d] = [0.005340739158299509, 0.01220740379039888, 0.5453352458265939, 0.9172643208105716];
    const untrainedArgs = ['--article', '--scaling', 'none', '--rate', '0'];
    const line = await runStudy('cluster', file, ...untrainedArgs, '--grid', '1x4');
    expect(line.clusters.map(({ hits }) => hits)).toEqual([0, 1, 1, 1]);
    expect(line.clusters.map((cluster) => cluster.neighbourDistance)).toEqual(
      toCloseMatchers([b - a, (c - a) / 2, (d - b) / 2, d - c]),
    );
    expect(line.quantisationError).toBeCloseTo((0.1 - b + (c - 0.3) + (d - 0.9)) / 3, 12);
    expect(line.topographicError).toBe(0);
    const square = await runStudy('cluster', file, ...untrainedArgs, '--grid', '2x2');
    expect(square.clusters[1].neighbourDistance).toBeCloseTo((d - a) / 2, 12);
  });

  test('orders the map by default, which k-means does not', async () => {
    expect((await runStudy('cluster', randomWalkFile)).topographicError).toBeLessThan(0.05);
    expect((await runStudy('cluster', randomWalkFile, '--radius', '0')).topographicError).toBeGreaterThan(0.3);
  });

  test('writes each bar to its cluster’s file in prices, and reports the forward change in points', async () => {
    const out = join(createTempDirectory(), 'clusters');
    const report = join(out, 'map.html');
    const { clusters, members, assigned } = await runStudy(
      'cluster',
      randomWalkFile,
      '--grid',
      '2x2',
      '--out',
      out,
      '--report',
      report,
      '--assign',
      randomWalkFile,
    );
    expect(existsSync(report)).toBe(true);
    expect(members).toHaveLength(randomWalk.length - 99);
    expect(getClusters(assigned)).toEqual(getClusters(members));

    const indexByTime = new Map(randomWalk.map((bar, index) => [formatTime(bar.time), index]));
    clusters.forEach(({ outcome }, unit) => {
      const [header, ...rows] = readCsv(join(out, `cluster-${unit}.csv`));
      expect(header.slice(0, 3)).toEqual(['time', 'close', 'lwma(10)']);
      expect(rows.map(([time]) => time)).toEqual(
        members.filter(({ cluster }) => cluster === unit).map(({ time }) => time),
      );
      const indices = rows.map(([time]) => indexByTime.get(time)!);
      const window = randomWalk.slice(indices[0] - 9, indices[0] + 1);
      expect(Number(rows[0][2])).toBeCloseTo(window.reduce((sum, bar, age) => sum + (age + 1) * bar.close, 0) / 55, 10);

      const points = indices
        .filter((index) => randomWalk[index + 1])
        .map((index) => 1e5 * (randomWalk[index + 1].close - randomWalk[index].close));
      expect(outcome.count).toBe(points.length);
      expect(outcome.mean).toBeCloseTo(points.reduce((sum, change) => sum + change) / points.length, 6);
      expect(outcome.standardError / (110 / Math.sqrt(points.length))).toBeCloseTo(1, 0);
    });
    expect(await runExpectingError('cluster', randomWalkFile, '--grid', '1x2', '--out', out)).toContain('larger map');
  });

  test('assigns no bars of another timeframe', async () => {
    const daily = writeBarFile(randomWalk.map((bar, day) => ({ ...bar, time: randomWalk[0].time + day * 86_400 })));
    const { code, stderr } = await runBarwire(['cluster', randomWalkFile, '--assign', daily]);
    expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringMatching(/holds D1 bars, and .* H1/) });
  });

  test('assigns new rows by column name, and leaves a row with a missing value empty', async () => {
    const trainingFile = writeCsvFile([
      ['a', 'b'],
      [0, 0],
      [0, 1],
      [10, 100],
      [10, 101],
    ]);
    const newFile = writeCsvFile([
      ['b', 'a'],
      [100, 10],
      ['', 3],
      [0, 0],
    ]);
    const { members } = await runStudy('cluster', trainingFile, '--grid', '1x2');
    const { stdout } = await runBarwire(['cluster', trainingFile, '--grid', '1x2', '--assign', newFile]);
    expect(stdout).toMatch(
      new RegExp(`^row,cluster,distance\n1,${members[2].cluster},.+\n2,,\n3,${members[0].cluster},.+\n$`),
    );
  });

  test('rejects too many epochs and flat prices', async () => {
    expect(await runExpectingError('cluster', randomWalkFile, '--epochs', '100000000')).toContain('Lower --epochs');
    const flat = randomWalk.map((bar) => ({ ...bar, open: 1.12345, high: 1.12345, low: 1.12345, close: 1.12345 }));
    expect(await runExpectingError('cluster', writeBarFile(flat))).toContain('constant');
  });
});

import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describe, expect, it } from 'vitest';
import { BAR_FIELDS } from '../../src/market/bar.ts';
import { formatTime } from '../../src/market/time.ts';
import { madeUpBars } from '../../src/market/synthetic-bars.ts';
import { findFirstMatchingIndex } from '../../src/strategy/memory.ts';
import { parseStrategy } from '../../src/strategy/schema.ts';
import { runBarwire, createTempDirectory } from '../support/cli.ts';
import { findFixturePath } from '../support/prerequisites.ts';

const cwd = createTempDirectory();
const runCommand = (...args) => runBarwire(args, { cwd });
const parseCsv = (csv) =>
  csv
    .trim()
    .split('\n')
    .map((line) => line.trimEnd().split(','));

function writeBarFile(name, bars) {
  const rows = [...bars].map((bar) => [formatTime(bar.time), ...BAR_FIELDS.slice(1).map((field) => bar[field])]);
  writeFileSync(join(cwd, name), [BAR_FIELDS, ...rows].join('\n'));
  return name;
}
const bars = madeUpBars({ count: 1200, seed: 1, autocorrelation: 0.3 });
const file = writeBarFile('EURUSD_H1.csv', bars);

describe('signals', () => {
  it('prints one row per bar, empty until a model is ready, with the vote of the models', async () => {
    const [header, ...rows] = parseCsv((await runCommand('signals', file)).stdout);
    expect(header.join()).toBe(
      'time,long,short,regime,som.forecast,som.long,som.short,rbm.forecast,rbm.long,rbm.short,skill',
    );
    expect(rows.length).toBe(1200);
    expect(rows[0].join()).toBe('2000-01-03 00:00:00,,,,,,,,,,');
    expect(Number(rows.at(-1).at(-1))).toBeGreaterThan(0.9);
    for (const row of rows.slice(250)) {
      const [long, short, , , somLong, somShort, , rbmLong, rbmShort] = row.slice(1).map(parseFloat);
      expect([long - short, Math.min(long, short)]).toEqual([(somLong - somShort + rbmLong - rbmShort) / 2, 0]);
    }
  });

  it('starts at learnFrom, as though the file did, and warns of a later history', async () => {
    const truncatedFile = writeBarFile('cut.csv', bars.slice(240));
    expect((await runCommand('signals', file, '--set', 'learnFrom=2000-01-13')).stdout).toBe(
      (await runCommand('signals', truncatedFile)).stdout,
    );
    expect((await runCommand('signals', truncatedFile, '--set', 'learnFrom=2000-01-03')).stderr).toContain(
      'history starts at 2000-01-13',
    );
  });

  it('says from when its signals match those of a longer history', async () => {
    const matchingIndex = findFirstMatchingIndex(parseStrategy({}));
    const longBars = madeUpBars({ count: matchingIndex + 10, seed: 1 });
    expect((await runCommand('signals', writeBarFile('long_EURUSD_H1.csv', longBars))).stderr).toContain(
      `from ${formatTime(longBars.time(matchingIndex))} on`,
    );
  });

  const directory = findFixturePath('bars');
  it.each(directory ? readdirSync(directory) : [])('gives finite scores on both sides for %s', async (name) => {
    const { stdout, stderr, code } = await runCommand('signals', join(directory, name));
    const rows = parseCsv(stdout)
      .slice(250)
      .map((row) => row.slice(1).map(parseFloat));
    expect([code, stderr.includes('Model')]).toEqual([0, false]);
    expect(rows.every((row) => row.every(Number.isFinite))).toBe(true);
    expect([rows.some(([long]) => long > 0), rows.some(([, short]) => short > 0)]).toEqual([true, true]);
  });
});

describe('train', () => {
  const createPretrainedArgs = (name) => ['--set', `pretrained={file: ${name}, frozen: true}`];

  it('saves weights that score and trade only later bars', async () => {
    expect((await runCommand('train', file, '--to', '2000-01-31', '--out', 'a.json')).stdout).toContain(
      '696 bars up to 2000-01-31 23:00:00',
    );
    const rows = parseCsv((await runCommand('signals', file, ...createPretrainedArgs('a.json'))).stdout).slice(1);
    expect(rows.find((row) => row[1] !== '')[0]).toBe('2000-02-01 00:00:00');
    const { trades } = JSON.parse(
      (await runCommand('backtest', file, '--json', ...createPretrainedArgs('a.json'))).stdout,
    );
    expect(trades[0].openTime > '2000-02-01 00:00:00').toBe(true);
  });

  it('learns from the whole file, whatever training.memory is', async () => {
    const longFile = writeBarFile('train_EURUSD_H1.csv', madeUpBars({ count: 8000, seed: 1 }));
    await runCommand('train', longFile, '--out', 'long.json');
    const { models } = JSON.parse(readFileSync(join(cwd, 'long.json'), 'utf8'));
    expect([models.som.samples, models.rbm.samples]).toEqual([7900, 7979]);
  });

  it('opens the weights of format version 1', async () => {
    const fixture = resolve(import.meta.dirname, 'fixtures/weights-v1.json');
    const rows = parseCsv(
      (await runCommand('signals', file, '--set', `pretrained.file=${fixture}`, '--set', 'pretrained.frozen=true'))
        .stdout,
    );
    const expectedRow = [0, 17.5, 32, 0.00004140521573716422, 26, 0, -0.00019146648177017402, 0, 61];
    expect(rows.at(-1).slice(1, -1).map(Number)).toEqual(expectedRow.map((value) => expect.closeTo(value, 12)));
  });

  it('rejects what would lose or misuse weights', async () => {
    await runCommand('train', file, '--out', 'b.json');
    const weights = readFileSync(join(cwd, 'b.json'), 'utf8');
    writeFileSync(join(cwd, 'newer.json'), weights.replace('"version":1', '"version":2'));
    writeFileSync(join(cwd, 'short.json'), weights.slice(0, 900));
    for (const [args, message] of [
      [['train', file, '--out', 'b.json'], 'already exists'],
      [['train', file, '--out', file, '--force'], 'is an input of this command'],
      [['train', file, '--to', '2000-01-05'], 'needs 200 bars, has 72'],
      [['signals', file, ...createPretrainedArgs('newer.json')], 'newer Barwire'],
      [['signals', file, ...createPretrainedArgs('short.json')], 'cut short'],
      [
        ['signals', file, ...createPretrainedArgs('b.json'), '--set', 'models.rbm.horizon=2'],
        'learned with horizon 1, not 2',
      ],
      [['signals', file, ...createPretrainedArgs('b.json'), '--set', 'models.new.type=mlp'], 'no model of this name'],
    ]) {
      expect(await runCommand(...args)).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
    }
    expect(readFileSync(join(cwd, 'b.json'), 'utf8')).toBe(weights);
  });
});

describe('a plugin', () => {
  const example = ['--strategy', resolve('examples/plugin.yaml')];

  it('finds the edge in synthetic bars, from a file and over the bridge', async () => {
    const { summary } = JSON.parse((await runCommand('backtest', file, '--json', ...example)).stdout);
    expect(summary.trades).toBeGreaterThan(50);
    expect(summary.netProfit).toBeGreaterThan(0);
    const demo = await runCommand('demo', file, ...example);
    expect([demo.code, demo.stdout]).toEqual([0, expect.stringContaining(String(summary.trades))]);
  });

  it.each([
    ['export const model = 1;', 1, 'must export a function'],
    ['export default function (', 1, 'could not be loaded'],
    ['export default () => ({});', 1, 'no object with learn and predict'],
    ['export default () => ({ learn() {}, predict() {} });', 0, 'predict must return a number'],
    ['export default () => ({ learn() {}, predict: () => 0, state: [[1]] });', 1, 'list of Float64Arrays'],
  ])('reports the error in %s', async (source, code, message) => {
    writeFileSync(join(cwd, 'own.mjs'), source);
    const result = await runCommand('signals', file, '--set', 'models.own={type: plugin, module: own.mjs}');
    expect(result).toMatchObject({ code, stderr: expect.stringContaining(message) });
  });
});

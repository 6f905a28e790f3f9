import { describe, expect, test } from 'vitest';
import { readBarFile } from '../../src/data/bar-file.ts';
import { Random } from '../../src/math/random.ts';
import { spawnEngine } from '../support/engine.ts';
import { findFixturePath } from '../support/prerequisites.ts';
import { writeSyntheticFile } from './harness/markets.ts';
import { attachProgram, computeFileScores, isCompilerMissing } from './harness/setup.ts';
import { createSettingCommands, PERIOD } from './harness/terminal.ts';

const REAL_FILE_NAMES = [
  'BTCUSD_H1_2019-2026.csv',
  'EURUSD_H1_2019-2026.csv',
  'GBPUSD_D1_2015-2026.csv',
  'GBPUSD_H4_2015-2026.csv',
  'US30_D1_2020-2022.csv',
  'USDJPY_H4_2015-2026.csv',
  'XAUUSD_M5_2025.csv',
];
const ATTACH_COUNT = Number(process.env.BARWIRE_ATTACH_COUNT ?? 3);
const PLAYED_BAR_COUNT = 40;

const writeLongFile = () => writeSyntheticFile('GBPUSD_H4_2015-2026.csv', { count: 22_000 });

/** Attaches the EA at random bars of the file's second half, each time as a new run, and returns both sides' scores. */
async function collectScores(path: string, { attachCount = ATTACH_COUNT, barCount = PLAYED_BAR_COUNT, ...options }) {
  const { overrides = [], tester = false } = options;
  const { bars, instrument } = readBarFile(path, {});
  const settings = { symbol: instrument.symbol, digits: instrument.spec.digits, period: PERIOD[instrument.timeframe] };
  const [{ endpoint }, fileScores] = await Promise.all([spawnEngine(), computeFileScores(path, overrides)]);
  const random = new Random(bars.length);
  const [actual, expected] = [[], []];
  for (let InpMagic = 1; InpMagic <= attachCount; InpMagic++) {
    const history = bars.length - barCount - random.integer(Math.floor(bars.length / 2) - barCount);
    const terminal = await attachProgram({
      ...{ program: tester ? 'tester' : 'live', endpoint, bars, history, settings: { ...settings, tester } },
      inputs: { InpMagic, InpOverrides: overrides.join(';') },
    });
    await terminal.run(['wait', 90], ...createSettingCommands({ timerStep: 40_000 }), ['play', barCount]);
    const signals = terminal.getMessages('received', 'signal').slice(-barCount);
    actual.push(...signals.map((signal) => [signal.barTime, signal.long, signal.short]));
    for (let index = history - 1; index < history - 1 + barCount; index++)
      expected.push([bars.time(index), ...fileScores[index]]);
    terminal.close();
  }
  expect(new Set(expected.map(([, long, short]) => long - short)).size).toBeGreaterThan(PLAYED_BAR_COUNT / 2);
  return { actual, expected };
}

describe.skipIf(isCompilerMissing)('the EA, attached at random bars, gets the scores of the whole file', () => {
  test.for(REAL_FILE_NAMES)('on %s', async (name, { skip }) => {
    const { actual, expected } = await collectScores(findFixturePath(`bars/${name}`) ?? skip(), {});
    expect(actual).toEqual(expected);
  });

  test.each([
    { scenario: 'on a chart', options: {} },
    { scenario: 'in the tester, across generations', options: { tester: true, attachCount: 1, barCount: 3500 } },
  ])('on synthetic bars $scenario', async ({ options }) => {
    const { actual, expected } = await collectScores(writeLongFile(), options);
    expect(actual).toEqual(expected);
  });

  test('but not with training.memory: none', async () => {
    const overrides = ['som', 'rbm'].map((name) => `models.${name}.training.memory=none`);
    const { actual, expected } = await collectScores(writeLongFile(), { overrides, attachCount: 1 });
    expect(actual.map(([time]) => time)).toEqual(expected.map(([time]) => time));
    const mismatches = actual.filter((row, index) => String(row) !== String(expected[index]));
    expect(mismatches.length).toBeGreaterThan(PLAYED_BAR_COUNT / 2);
  });

  test('and so does the Wizard module, rounded', async () => {
    const path = writeLongFile();
    const settings = { symbol: 'GBPUSD', period: PERIOD.H4, tester: true };
    const scenario = { endpoint: (await spawnEngine()).endpoint, bars: readBarFile(path, {}).bars, history: 12_000 };
    const terminal = await attachProgram({ program: 'wizard', ...scenario, settings });
    await terminal.run(['play', 100], ['finish']);
    const expected = (await computeFileScores(path))
      .slice(11_999, 12_099)
      .map((scores) => `votes ${scores.map(Math.round).join(' ')}`);
    expect(terminal.getTexts('print').filter((text) => text.startsWith('votes'))).toEqual(expected);
  });
});

import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readBarFile } from '../../src/data/bar-file.ts';
import { createTempDirectory } from '../support/cli.ts';
import { startTestEngine } from '../support/engine.ts';
import { findFreePort } from '../support/free-port.ts';
import { attachProgram, isCompilerMissing, generateRandomBars } from './harness/setup.ts';
import { PERIOD } from './harness/terminal.ts';

describe.skipIf(isCompilerMissing)('the export script', () => {
  test.each([
    { symbol: 'EURUSD', period: PERIOD.H1, seconds: 3600, InpBars: 0, stem: 'EURUSD_H1', first: 0 },
    { symbol: 'EUR/USD', period: PERIOD.D1, seconds: 86_400, InpBars: 20, stem: 'EUR-USD_D1', first: 29 },
  ])(
    'writes closed bars and a specification that barwire reads: $stem',
    async ({ symbol, period, seconds, InpBars, stem, first }) => {
      const bars = generateRandomBars(60, seconds);
      const settings = { symbol, period, stopsLevel: 15, swapLong: -6.2 };
      const { directory } = await attachProgram({
        program: 'export',
        bars,
        history: 50,
        settings,
        inputs: { InpBars },
      });
      expect(readdirSync(directory).sort()).toEqual([`${stem}.csv`, `${stem}.json`, 'bars.bin']);
      const file = readBarFile(join(directory, `${stem}.csv`), {});
      expect([...file.bars]).toEqual([...bars.slice(first, 49)]);
      expect(file.instrument).toMatchObject({
        symbol,
        spec: { digits: 5, tickValue: 1, stopsLevel: 15, swapMode: 'points', swapLong: -6.2, currencyAccount: 'USD' },
      });
      expect(file.instrument.spec).toMatchObject({
        profitMode: 'contract',
        currencyDigits: 2,
        swapMultipliers: [0, 1, 1, 3, 1, 1, 0],
      });
    },
  );

  async function exportBars(history: number, settings = {}, inputs = {}, directory = createTempDirectory()) {
    const bars = generateRandomBars(60);
    const terminal = await attachProgram({ program: 'export', bars, history, settings, inputs, directory });
    const barCount = readBarFile(join(directory, 'EURUSD_H1.csv'), {}).bars.length;
    return { directory, barCount, questions: terminal.getEvents('question').map(({ text }) => text) };
  }

  test('exports the bars that can be read when Bars exceeds TERMINAL_MAXBARS', async () => {
    expect(await exportBars(50, { maxBars: 30, excessBars: 4 })).toMatchObject({ barCount: 29 });
  });

  test.each([
    { history: 50, InpBars: 20, answersYes: false, barCount: 49, lostCount: 29 },
    { history: 50, InpBars: 20, answersYes: true, barCount: 20, lostCount: 29 },
    { history: 60, InpBars: 55, answersYes: false, barCount: 49, lostCount: 4 },
    { history: 40, InpBars: 0, answersYes: false, barCount: 49, lostCount: 10 },
    { history: 60, InpBars: 0, answersYes: false, barCount: 59, lostCount: 0 },
  ])('asks before it loses bars of an earlier export: %j', async ({ history, InpBars, answersYes, ...expected }) => {
    const { directory } = await exportBars(50);
    expect(await exportBars(history, { answersYes }, { InpBars }, directory)).toMatchObject({
      barCount: expected.barCount,
      questions: expected.lostCount > 0 ? [expect.stringContaining(`has ${expected.lostCount} bars`)] : [],
    });
  });
});

describe.skipIf(isCompilerMissing)('the self-test script', () => {
  test('passes in the simulated terminal, whose assumptions it states', async () => {
    const terminal = await attachProgram({ program: 'selfTest', endpoint: (await startTestEngine()).endpoint });
    expect(terminal.getTexts('print').filter((text) => !text.includes('ok: '))).toEqual([]);
    expect(terminal.getTexts('alert')).toEqual([expect.stringContaining('passed')]);
  });

  test('fails without an engine', async () => {
    const terminal = await attachProgram({ program: 'selfTest', endpoint: `tcp://127.0.0.1:${await findFreePort()}` });
    expect(terminal.getTexts('print').at(-1)).toContain('FAILED: No engine answers');
    expect(terminal.getTexts('alert')).toEqual([expect.stringContaining('1 failure')]);
  });
});

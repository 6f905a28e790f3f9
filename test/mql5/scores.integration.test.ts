import { describe, expect, test } from 'vitest';
import { readBarFile } from '../../src/data/bar-file.ts';
import { spawnEngine } from '../support/engine.ts';
import { listBarSources } from './harness/markets.ts';
import { attachProgram, isCompilerMissing, computeFileScores } from './harness/setup.ts';
import { PERIOD } from './harness/terminal.ts';

const FILE_NAME = 'GBPUSD_D1_2015-2026.csv';
const SOURCES = listBarSources([FILE_NAME]);

describe.skipIf(isCompilerMissing).each(SOURCES)(
  'every score equals that of barwire signals on $source bars',
  ({ getPath }) => {
    const settings = { symbol: 'GBPUSD', base: 'GBP', period: PERIOD.D1, timerStep: 40_000 };

    test.each([
      { build: 'Barwire on a chart, from the first bar', program: 'live', history: 1, tester: false },
      { build: 'BarwireTester in the tester, from the first bar', program: 'tester', history: 0, tester: true },
      {
        build: 'BarwireTester on a chart, after 1,900 bars of history',
        program: 'tester',
        history: 1901,
        tester: false,
      },
    ] as const)('$build', async ({ program, history, tester }) => {
      const path = getPath(FILE_NAME);
      const { bars } = readBarFile(path, {});
      const { endpoint } = await spawnEngine();
      const terminal = await attachProgram({ program, endpoint, bars, history, settings: { ...settings, tester } });
      await terminal.run(['play', bars.length]);

      // The file's last bar never closes.
      const expected = (await computeFileScores(path))
        .map((scores, index) => [bars.time(index), ...scores])
        .slice(0, -1);
      const signals = terminal.getMessages('received', 'signal').map((each) => [each.barTime, each.long, each.short]);
      expect(signals).toEqual(expected.slice(Math.max(history - 1, 0)));
      expect(signals.filter(([, long, short]) => long + short > 0).length).toBeGreaterThan(500);
    });

    test('the Wizard module votes them, rounded, once the models are ready', async () => {
      const path = getPath(FILE_NAME);
      const { bars } = readBarFile(path, {});
      const { endpoint } = await spawnEngine();
      const scenario = { endpoint, bars, history: 300, settings: { ...settings, tester: true } };
      const terminal = await attachProgram({ program: 'wizard', ...scenario });
      await terminal.run(['play', 200], ['finish']);

      const expected = (await computeFileScores(path))
        .slice(299, 499)
        .map((scores) => `votes ${scores.map(Math.round).join(' ')}`);
      expect(terminal.getTexts('print').filter((text) => text.startsWith('votes'))).toEqual(expected);
      expect(terminal.getMessages('sent', 'bar')).toHaveLength(200);
      expect(terminal.getMessages('sent', 'bye')).toHaveLength(1);
    });
  },
);

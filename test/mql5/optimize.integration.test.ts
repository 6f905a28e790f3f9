import { describe, expect, test } from 'vitest';
import { readBarFile } from '../../src/data/bar-file.ts';
import { parseTime } from '../../src/market/time.ts';
import { createTempDirectory, runBarwire } from '../support/cli.ts';
import { spawnEngine } from '../support/engine.ts';
import { writeSyntheticFile } from './harness/markets.ts';
import { COSTS, createCostOptions, expectBacktestTrades, MARKETS } from './harness/parity.ts';
import { readPresetInputs } from './harness/presets.ts';
import { attachProgram, isCompilerMissing } from './harness/setup.ts';

/** The pass starts this many bars before `InpTradeFrom`; the rest of the memory is the tester's earlier history. */
const WARMUP_BAR_COUNT = 200;
/** What an earlier preset may have left in the tester. */
const STALE_INPUTS = { InpOverrides: 'seed=1', InpThresholdOpen: 90, InpPath1: 'models.som.weight', InpValue1: 0.1 };

describe.skipIf(isCompilerMissing)('the strategy and .set files of barwire optimize', () => {
  test('reproduce its trades in the tester, from the latest start that it allows', async () => {
    const path = writeSyntheticFile(MARKETS.GBPUSD.file, { count: 15_000, autocorrelation: 0.3 });
    const settings = { symbol: 'GBPUSD', ...MARKETS.GBPUSD.settings, ...COSTS, tester: true };
    const data = createTempDirectory();
    const runJson = async (...args: string[]) => {
      const { stdout, stderr } = await runBarwire([...args, '--json', ...createCostOptions(settings)], { data });
      expect(stdout, stderr).not.toBe('');
      return JSON.parse(stdout);
    };
    const { files, tester, best, holdout } = await runJson(
      ...['optimize', path, '--from', '2021-01-01', '--set', 'sizing.riskPercent=8', '--set', 'limits.maxLots=3'],
      ...['--range', 'thresholdOpen=25:35:10', 'seed=7:8:1', '--threads', '1'],
    );
    const presetInputs = Object.fromEntries(readPresetInputs(files.set).map(([name, [value]]) => [name, value]));
    const { endpoint } = await spawnEngine(data);
    const fileBars = readBarFile(path, {}).bars;

    for (const [pass, { summary }, inputs] of [
      [tester.inSample, best, {}],
      [tester.holdout, holdout, { InpTradeFrom: parseTime(tester.holdout.tradeFrom) }],
    ]) {
      const [start, tradeFrom, end] = [pass.start, pass.tradeFrom, pass.end].map((time) =>
        fileBars.indexFrom(parseTime(time)!),
      );
      expect(start).toBeGreaterThan(0);
      const bars = fileBars.slice(start, end + 1);
      const terminal = await attachProgram({
        ...{ program: 'tester', endpoint, bars, history: tradeFrom - start - WARMUP_BAR_COUNT, settings },
        inputs: { ...STALE_INPUTS, ...presetInputs, ...inputs },
      });
      await terminal.run(['play', bars.length], ['finish']);
      const { trades } = await runJson(
        'backtest',
        path,
        '--strategy',
        files.strategy,
        '--from',
        pass.tradeFrom,
        '--to',
        pass.end,
      );
      expectBacktestTrades(terminal, bars, { trades, summary });
      expect(trades).toHaveLength(summary.trades);
      expect(trades.some(({ lots }) => lots > 1)).toBe(true);
    }
  });
});

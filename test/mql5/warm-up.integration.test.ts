import { describe, expect, test } from 'vitest';
import {
  attachProgram,
  BUY,
  CLOSE,
  generateFlatBars,
  isCompilerMissing,
  MONDAY,
  startScriptedEngine,
  startTradingChart,
} from './harness/setup.ts';

describe.skipIf(isCompilerMissing)('the history that welcome asks for', () => {
  async function attachChart(warmupBars: number, history: number, settings = {}) {
    const engine = await startScriptedEngine();
    engine.welcome = { warmupBars };
    const bars = generateFlatBars(history + 5);
    const terminal = await attachProgram({ endpoint: engine.endpoint, bars, history, settings });
    const countSentBars = () =>
      terminal.getMessages('sent', 'history').flatMap((message) => message.bars).length +
      terminal.getMessages('sent', 'bar').length;
    const hasWarning = () => terminal.getTexts('print').some((text) => text.includes('History reaches back only'));
    return { terminal, countSentBars, hasWarning };
  }

  test('is sent in full at 20,000 bars', async () => {
    const { terminal, countSentBars, hasWarning } = await attachChart(20_000, 21_000);
    await terminal.run(['wait', 60]);
    expect([countSentBars(), hasWarning()]).toEqual([20_001, false]);
  });

  test('is awaited for as long as the download makes progress', async () => {
    const { terminal, countSentBars, hasWarning } = await attachChart(1000, 1200);
    for (let count = 100; count <= 1100; count += 100) await terminal.run(['forget-bars', count], ['wait', 15]);
    expect([countSentBars(), hasWarning()]).toEqual([1001, false]);
  });

  test.each([
    { limit: 'the broker', history: 301, settings: {} },
    { limit: 'Max bars in chart', history: 1200, settings: { maxBars: 301 } },
  ])('is sent as far as $limit allows, with a warning', async ({ history, settings }) => {
    const { terminal, countSentBars, hasWarning } = await attachChart(1000, history, settings);
    await terminal.run(['wait', 60]);
    expect([countSentBars(), hasWarning()]).toEqual([300, true]);
  });

  test('is reported on the chart while it is too short, with the time from which the scores match', async () => {
    const { terminal, playSignal } = await startTradingChart();
    await playSignal({ matchesFrom: MONDAY + 86_400 });
    expect(await terminal.getStatus()).toMatch(/History: .*2025\.01\.07 00:00/);
    await playSignal();
    expect(await terminal.getStatus()).not.toContain('History:');
  });
});

describe.skipIf(isCompilerMissing)('"Trade from"', () => {
  test.each([0, -1])('allows the first entry at the first bar that opens from then on: %i s', async (offset) => {
    const InpTradeFrom = MONDAY + 12 * 3600 + offset;
    const { terminal, playSignal } = await startTradingChart({ inputs: { InpTradeFrom } });
    await playSignal(BUY);
    expect(await terminal.getStatus()).toMatch(/CLOSES ONLY until 2025.01.06 1/);
    for (let index = 0; index < 2; index++) await playSignal(BUY);
    expect(terminal.getEvents('request')).toMatchObject([{ time: MONDAY + 12 * 3600 }]);
    const blockCodes = terminal.getMessages('sent', 'bar').map(({ blocked }) => blocked);
    expect(blockCodes.slice(-2)).toEqual(['before-trade-from', undefined]);
  });

  test('keeps the votes of the Wizard module at 0 until then', async () => {
    const engine = await startScriptedEngine();
    engine.signals.push(...Array(3).fill({ long: 40, reason: 'signal' }));
    const scenario = { settings: { tester: true }, inputs: { InpTradeFrom: MONDAY + 12 * 3600 } };
    const terminal = await attachProgram({ program: 'wizard', endpoint: engine.endpoint, ...scenario });
    await terminal.run(['play', 3]);
    expect(terminal.getTexts('print')).toEqual(['votes 0 0', 'votes 0 0', 'votes 40 0']);
  });

  test('does not delay a close', async () => {
    const { terminal, playSignal, getLots } = await startTradingChart({ inputs: { InpTradeFrom: 2 * MONDAY } });
    await terminal.run(['trade', 0.1, 20270101]);
    await playSignal(CLOSE);
    expect(await getLots()).toEqual([]);
  });
});

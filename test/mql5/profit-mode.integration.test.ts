import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readSymbolSpec } from '../../src/data/symbol-spec-file.ts';
import { CurrencyConverter } from '../../src/portfolio/currency-converter.ts';
import { TickValueResolver } from '../../src/portfolio/tick-value.ts';
import { attachProgram, isCompilerMissing, startTradingChart } from './harness/setup.ts';

// One tick of the contract is worth 50.
const SETTINGS = { digits: 2, contractSize: 5000 };

describe.skipIf(isCompilerMissing)('SYMBOL_TRADE_CALC_MODE', () => {
  test.each([
    { symbol: 'ZC', base: 'USD', calcMode: 33, tickValue: 0.5, expected: 0.5 },
    { symbol: 'ES', base: 'USD', calcMode: 1, tickValue: 500, expected: 500 },
    { symbol: 'XAGUSD-DEC', base: 'XAG', calcMode: 34, tickValue: 5, expected: 5 },
    { symbol: 'XAGUSD', base: 'XAG', calcMode: 0, tickValue: 0.01, expected: 50 },
    { symbol: 'SILVER', base: 'USD', calcMode: 2, tickValue: 0.01, expected: 50 },
    { symbol: 'SILVER', base: 'USD', calcMode: 2, tickValue: 5000, expected: 50 },
    { symbol: 'BOND', base: 'USD', calcMode: 37, tickValue: 500, expected: 500 },
  ])('in an export decides the value of a tick for profit and size: %j', async ({ expected, ...settings }) => {
    const { directory } = await attachProgram({ program: 'export', settings: { ...SETTINGS, ...settings } });
    const { spec } = readSymbolSpec(join(directory, `${settings.symbol}_H1.json`));
    const instrument = { symbol: settings.symbol, timeframe: 'H1', spec, specSource: 'broker' };
    expect(new CurrencyConverter(instrument, {}).pointValue(1, 2500)).toBeCloseTo(expected, 9);
    expect(new TickValueResolver(instrument).resolve(spec.tickValue, 0, 25)).toBeCloseTo(expected, 9);
  });

  test.each([
    [0, 'contract'],
    [33, 'tick-value'],
    [37, undefined],
  ])('%i is sent in hello as %s', async (calcMode, profitMode) => {
    const { terminal } = await startTradingChart({ settings: { calcMode } });
    expect(terminal.getMessages('sent', 'hello')[0].spec.profitMode).toBe(profitMode);
  });
});

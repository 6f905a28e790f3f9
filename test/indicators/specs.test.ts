import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { DEFINITIONS } from '../../src/indicators/catalogue.ts';
import { MA_SHORTHANDS } from '../../src/indicators/formulas/moving-averages.ts';
import { parseIndicator } from '../../src/indicators/registry.ts';
import { madeUpBars } from '../../src/market/synthetic-bars.ts';
import { computeBuffers } from './indicator-helpers.ts';

const bars = madeUpBars({ count: 100, seed: 1 });

test.each([
  ['ma(20,0,lwma,open)', 'lwma(20,open)'],
  ['ma(20,0,ema,open)', ' MA( 20, 0, MODE_EMA, PRICE_OPEN ) '],
  ['bands(20,0,2.5,close)', 'bands(deviation=2.5)'],
  ['vidya(5,12)', 'vidya(cmoPeriod=5)'],
  ['rsi(14)', 'rsi()'],
])('%s can be written %s', (full, short) => {
  expect(computeBuffers(short, bars)).toEqual(computeBuffers(full, bars));
});

test('columns are named after the spec', () => {
  const names = ['rsi(13)', 'macd', 'MACD(5, 35, 5).Signal', 'ichimoku.spana'].flatMap((spec) =>
    parseIndicator(spec).buffers.map(({ name }) => name),
  );
  expect(names).toEqual(['rsi(13)', 'macd.main', 'macd.signal', 'macd(5,35,5).signal', 'ichimoku.spanA']);
});

const INVALID_ARGUMENT = 'invalid-indicator-argument';

test.each([
  ['stochastik', 'unknown-indicator', /"stochastic".*stochastic\(k=5, d=3, slowing=3/],
  ['iRSI(14)', 'unknown-indicator', /"rsi"/],
  ['constructor', 'unknown-indicator', /"constructor"/],
  ['rsi(0)', INVALID_ARGUMENT, /period.* 1 to 10000.*"0".*rsi\(period=14, price=close\)/],
  ['rsi(10001)', INVALID_ARGUMENT, /1 to 10000.*"10001"/],
  ['rsi(1.5)', INVALID_ARGUMENT, /integer.*"1.5"/],
  ['rsi(14,opne)', INVALID_ARGUMENT, /price.*close, open.*"opne"/],
  ['rsi(14,close,1)', INVALID_ARGUMENT, /at most 2/],
  ['rsi(14,period=3)', INVALID_ARGUMENT, /period.*twice/],
  ['rsi(perid=3)', INVALID_ARGUMENT, /"perid".*"period"/],
  ['ma(10,-1)', INVALID_ARGUMENT, /shift.*look-ahead.*"-1"/],
  ['bands(20,2)', INVALID_ARGUMENT, /deviation=2 or shift=2/],
  ['macd.histogram', 'unknown-buffer', /"histogram".*main, signal/],
  ['macd(12', 'invalid-indicator-spec', /"macd\(12"/],
])('%s is rejected as %s, naming the values', (spec, code, values) => {
  expect(() => parseIndicator(spec)).toThrow(expect.objectContaining({ code, message: expect.stringMatching(values) }));
});

test('docs/indicators.md has every indicator with its present defaults', () => {
  const page = readFileSync(join(import.meta.dirname, '../../docs/indicators.md'), 'utf8');
  for (const [name, { parameters }] of Object.entries(DEFINITIONS)) {
    const defaults = Object.values(parameters).map(({ defaultValue }) => defaultValue);
    expect(page).toContain(`\`${name in MA_SHORTHANDS || defaults.length === 0 ? name : `${name}(${defaults})`}\``);
  }
});

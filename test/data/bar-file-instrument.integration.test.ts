import { readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { findStandardSymbol } from '../../src/market/standard-symbols.ts';
import { formatTime } from '../../src/market/time.ts';
import { readBarFile } from '../../src/data/bar-file.ts';
import { readSymbolSpec } from '../../src/data/symbol-spec-file.ts';
import { runBarwire } from '../support/cli.ts';
import { findFixturePath } from '../support/prerequisites.ts';
import { matchInputError } from './input-errors.ts';
import { writeTempFile } from './spellings.ts';

const GOLD = 'time,open,high,low,close,spread\n2024-01-15,2050.10,2060.25,2040.00,2055.55,20\n';
const GOLD_SPEC = {
  name: 'XAUUSD.a',
  digits: 2,
  point: 0.01,
  trade_tick_size: 0.01,
  trade_tick_value: 0.92,
  trade_contract_size: 100,
  volume_min: 0.01,
  volume_step: 0.01,
  volume_max: 50,
  account_currency: 'EUR',
};

describe('a name', () => {
  test.each(['EURUSD', 'eurusd.a', 'EURUSDm', '#EURUSD', 'EUR_USD Historical Data', 'EURUSD=X', 'DAT_ASCII_EURUSD_M1'])(
    '%s is the standard pair',
    (name) => expect(findStandardSymbol(name)).toMatchObject({ base: 'EUR', quote: 'USD', contractSize: 100_000 }),
  );

  test.each(['XAUUSD', 'GOLD', 'GOLD#', 'XAUUSD.pro', 'GOLD_H1', 'GOLD240', 'GOLD.i#', 'Gold Futures Historical Data'])(
    '%s is 100 ounces of gold',
    (name) => {
      expect(findStandardSymbol(name)).toMatchObject({ base: 'XAU', quote: 'USD', contractSize: 100 });
    },
  );

  test.each([
    'US30',
    'BTCUSD',
    'XAGUSD',
    'EURUSDT',
    'EURUSDmicro',
    'EURUSD.cent',
    'EURUSDc',
    'Goldman',
    'Barrick Gold',
    'Gold Fields ADR Stock Price History',
    'GOLD_EUR',
    'EURUSD.c_H1',
  ])('%s gives no contract', (name) => expect(findStandardSymbol(name)).toBeUndefined());

  test('gives a tick value in the quote currency, and says which that is', () => {
    const { instrument } = readBarFile(writeTempFile('USDJPY_D1.csv', '2024.01.15,145.100,146.250,144.900,145.870'));
    expect(instrument).toMatchObject({ symbol: 'USDJPY', timeframe: 'D1', specSource: 'name' });
    expect(instrument.spec).toMatchObject({ digits: 3, point: 0.001, tickValue: 100, currencyAccount: 'JPY' });
  });
});

describe('digits', () => {
  test("come from the first bars alone, so that later ones change no earlier signal's points", () => {
    const rows = Array.from({ length: 300 }, (_, day) => `${1_700_006_400 + day * 86_400},50.5,51.25,50,51`);
    const later = rows.map((line, index) => (index < 100 ? line : `${line}.0001`));
    const readDigits = (lines) => readBarFile(writeTempFile('a.csv', lines.join('\n'))).instrument.spec.digits;
    expect([readDigits(rows.slice(0, 100)), readDigits(rows), readDigits(later)]).toEqual([2, 2, 2]);
  });

  test("are today's for a pair whose early history has one less, and another symbol is told", () => {
    const rows = Array.from({ length: 300 }, (_, day) => `${1_700_006_400 + day * 86_400},1.1001,1.2,1.1,1.1002`);
    const text = rows.map((line, index) => (index < 150 ? line : `${line}5`)).join('\n');
    expect(readBarFile(writeTempFile('EURUSD.csv', rows.join('\n'))).instrument.spec.digits).toBe(4);
    expect(readBarFile(writeTempFile('EURUSD.csv', text)).instrument.spec.digits).toBe(5);
    expect(readBarFile(writeTempFile('a.csv', text)).notes.join()).toMatch(/--digits 5/);
  });

  test("count MetaTrader's trailing zeros, and yield to --digits", () => {
    const path = writeTempFile(
      'WDO.csv',
      'time,open,high,low,close,spread\n2024-01-15,5575.500,5626.000,5531.500,5549.000,500',
    );
    expect(readBarFile(path).instrument.spec.point).toBe(0.001);
    expect(readBarFile(path, { digits: 1 }).instrument.spec.point).toBe(0.1);
  });
});

describe("a broker's specification", () => {
  const writeBarsWithSpec = (name, spec, bars = GOLD) => {
    const path = writeTempFile(`${name}.csv`, bars);
    writeFileSync(path.replace(/csv$/, 'json'), typeof spec === 'string' ? spec : JSON.stringify(spec));
    return path;
  };

  test('is picked up from beside the bars, in UTF-16 too', () => {
    const path = writeBarsWithSpec('XAUUSD.a_D1', '');
    writeFileSync(path.replace(/csv$/, 'json'), `\uFEFF${JSON.stringify(GOLD_SPEC)}`, 'utf16le');
    const { instrument } = readBarFile(path);
    expect(instrument).toMatchObject({ symbol: 'XAUUSD.a', specSource: 'broker' });
    expect(instrument.spec).toMatchObject({ tickValue: 0.92, volumeMax: 50, currencyAccount: 'EUR' });
  });

  test('is not confused with a result saved there', () => {
    expect(readBarFile(writeBarsWithSpec('XAUUSD', { summary: {} })).instrument.specSource).toBe('name');
    expect(readBarFile(writeBarsWithSpec('XAUUSD', '')).instrument.specSource).toBe('name');
  });

  test.each([
    [{ ...GOLD_SPEC, trade_tick_value: 0 }, matchInputError('invalid-spec', '"trade_tick_value" is 0')],
    [{ ...GOLD_SPEC, volume_step: undefined }, matchInputError('invalid-spec', '"volume_step"')],
    [{ ...GOLD_SPEC, digits: 3 }, matchInputError('invalid-spec', '"point" 0.01', '"digits" 3')],
    [{ ...GOLD_SPEC, digits: 1, point: 0.1 }, matchInputError('spec-mismatch', '2 decimals')],
    [{ ...GOLD_SPEC, name: 'USTEC' }, matchInputError('spec-mismatch', 'XAUUSD,', 'USTEC')],
    ['{"trade_tick_size": ', matchInputError('invalid-spec', 'JSON')],
  ])('that would give wrong money is refused (%#)', (spec, expectedError) => {
    expect(() => readBarFile(writeBarsWithSpec('XAUUSD', spec))).toThrow(expectedError);
  });

  test.each(['\t', ',', ';'])('shows that a spreadsheet took decimal points for thousands marks (%j)', (separator) => {
    const spec = { ...GOLD_SPEC, name: 'XNGUSD', digits: 5, point: 0.00001, trade_tick_size: 0.00001 };
    const rows = ['time open high low close', '2024-01-15 231.594 232.376 231.558 232.235'];
    rows.push('2024-01-16 232.237 233.076 231.889 231.986');
    const path = writeBarsWithSpec('XNGUSD', spec, rows.join('\n').replaceAll(' ', separator));
    expect(() => readBarFile(path, { decimal: 'point' })).toThrow(
      matchInputError('implausible-price', 'line 2:', '"231.594"', '5 digits'),
    );
    expect(readBarFile(path, { decimal: 'point', digits: 5 }).bars.close(0)).toBe(232.235);
  });

  test.each([
    ['BTCUSD_H1', 'XAUUSD.a', false],
    ['US30_D1', 'USTEC', false],
    ['XAU_USD Historical Data', 'BTCXAU', false],
    ['US30_D1', 'US30.cash', true],
    ['US30.cash_D1_2020', '#US30', true],
    ['GOLD_H1', 'GOLD.cash', true],
    ['my bars', 'USTEC', true],
  ])('given for %s, and named %s, is accepted: %s', (file, name, isAccepted) => {
    const [path, symbolSpec] = [
      writeTempFile(`${file}.csv`, GOLD),
      writeTempFile('spec.json', JSON.stringify({ ...GOLD_SPEC, name })),
    ];
    if (isAccepted) expect(readBarFile(path, { symbolSpec }).instrument.symbol).toBe(name);
    else expect(() => readBarFile(path, { symbolSpec })).toThrow(matchInputError('spec-mismatch', `--symbol ${name}`));
    expect(readBarFile(path, { symbolSpec, symbol: name }).instrument.symbol).toBe(name);
  });

  const fixturePath = findFixturePath('tester/symbol_info_XAUUSD_tickmill.json');
  test.skipIf(!fixturePath)('from the Python package is read', () => {
    expect(readSymbolSpec(fixturePath).spec).toMatchObject({
      ...{ digits: 2, tickValue: 1, contractSize: 100, currencyProfit: 'USD' },
      ...{ swapMode: 'points', swapLong: -57.99, swapShort: 46.42, swapTripleDay: 3 },
    });
  });
});

test('an hourly history that starts with more daily bars is hourly, and says so', () => {
  const times = Array.from({ length: 60 }, (_, index) => 1_700_006_400 + Math.min(index, 40) * 82_800 + index * 3600);
  const { instrument, notes } = readBarFile(writeTempFile('a.csv', times.map((time) => `${time},5,6,4,5`).join('\n')));
  expect(instrument.timeframe).toBe('H1');
  expect(notes.join()).toMatch(/The 40 bars before .* are daily ones/);
});

describe('--timeframe', () => {
  const [h4, d1] = ['H4', 'D1'].map((name) => findFixturePath(`bars/GBPUSD_${name}_2015-2026.csv`));

  test.skipIf(!h4 || !d1)("merges ten years of H4 bars into MetaTrader's own daily prices", () => {
    const listPrices = ({ bars }) =>
      [...bars].map(({ time, open, high, low, close }) => [time, open, high, low, close]);
    expect(listPrices(readBarFile(h4, { timeframe: 'D1' }))).toEqual(listPrices(readBarFile(d1)));
  });

  const DAYS = [
    'time,open,high,low,close,tick_volume,spread,real_volume',
    '2024-01-30,10,12,9,11,1,0,10',
    '2024-01-31,11,15,10,14,2,7,20',
    '2024-02-01,14,14,8,9,4,5,40',
    '2024-02-05,9,10,9,10,8,0,80',
  ].join('\n');

  test('starts weeks on Sunday, adds volumes and keeps the least known spread', async () => {
    const { stdout, code } = await runBarwire(['bars', writeTempFile('a.csv', DAYS), '--timeframe', 'w1']);
    expect(code).toBe(0);
    expect(stdout.split('\n')).toEqual([
      'time,open,high,low,close,tickVolume,spread,realVolume',
      '2024-01-28 00:00:00,10,15,8,9,7,5,70',
      '2024-02-04 00:00:00,9,10,9,10,8,0,80',
      '',
    ]);
  });

  test('starts months on the first', () => {
    const { bars } = readBarFile(writeTempFile('a.csv', DAYS), { timeframe: 'MN1' });
    expect([...bars].map((bar) => `${formatTime(bar.time)} ${bar.close}`)).toEqual([
      '2024-01-01 00:00:00 14',
      '2024-02-01 00:00:00 10',
    ]);
  });

  test('refuses a shorter one, and bars that lie across its boundaries', () => {
    expect(() => readBarFile(writeTempFile('a.csv', DAYS), { timeframe: 'H4' })).toThrow(
      matchInputError('cannot-resample', 'D1', 'H4'),
    );
    const evenings = DAYS.replace(/(-\d\d),/g, '$1 22:00,');
    expect(() => readBarFile(writeTempFile('a.csv', evenings), { timeframe: 'MN1' })).toThrow(
      matchInputError('cannot-resample', '01-31 22:00:00'),
    );
  });

  test.skipIf(!h4)('the output of `bars` reads back as the same bars', async () => {
    const { stdout } = await runBarwire(['bars', h4]);
    expect(readBarFile(writeTempFile('again.csv', stdout)).bars.rows.join()).toBe(readBarFile(h4).bars.rows.join());
    expect(stdout.split('\n')).toHaveLength(readFileSync(h4, 'utf8').split('\n').length);
  });
});

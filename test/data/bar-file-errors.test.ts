import { truncateSync } from 'node:fs';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { InputError } from '../../src/common/errors.ts';
import { validateBar } from '../../src/market/bar.ts';
import { formatTime } from '../../src/market/time.ts';
import { NotBarsError, readBarFile } from '../../src/data/bar-file.ts';
import { parseNumber } from '../../src/data/csv/numbers.ts';
import { createTempDirectory } from '../support/cli.ts';
import { matchInputError } from './input-errors.ts';
import { writeTempFile } from './spellings.ts';

const HEADER = 'time,open,high,low,close,volume';
const createRow = (day, values = '1.10,1.12,1.09,1.11,500') => `2024-01-${day},${values}`;
const readLines = (lines, options = {}, name = 'bars.csv') =>
  readBarFile(writeTempFile(name, lines.join('\n')), options);
const listTimes = ({ bars }) => [...bars].map((bar) => formatTime(bar.time).slice(0, 16));
const createDatedLines = (dates) => [HEADER, ...dates.map((date) => `${date},1.10,1.12,1.09,1.11,500`)];

describe('an invalid row', () => {
  const CASES = [
    [createRow(17, '1.10,1.08,1.09,1.11,500'), matchInputError('invalid-row', 'high 1.08', 'low 1.09')],
    [createRow(17, '1.10,1.12,1.09,1.31,500'), matchInputError('invalid-row', 'close 1.31', '1.09', '1.12')],
    [createRow(17, '1.10,1.12,1.09,,500'), matchInputError('invalid-row', 'close', 'missing')],
    [createRow(17, '1.10,#REF!,1.09,1.11,500'), matchInputError('invalid-row', 'high "#REF!"')],
    [createRow(17, '0x1,1.12,1.09,1.11,500'), matchInputError('invalid-row', 'open "0x1"')],
    [createRow(17, '1.10,1.12,1.09,1.11,-5'), matchInputError('invalid-row', 'tickVolume -5')],
    [createRow(17, '1.10,1.12,1.09,1.1'), matchInputError('invalid-row', '5 of 6')],
    [createRow(17, '1,10,1,12,1,09,1,11,500'), matchInputError('invalid-row', '10 cells', '6 columns')],
    [createRow(17, '1.10,1120,1.09,1.11,500'), matchInputError('invalid-row', 'far apart')],
    [createRow(17, '1.10,1.12,0,1.11,500'), matchInputError('invalid-row', 'far apart')],
    [createRow(17, '1.10,1.12,0.109,0.109,500'), matchInputError('invalid-row', 'low 0.109', 'high 1.12')],
    [createRow(17, '1100,1120,1090,1110,500'), matchInputError('invalid-row', 'close 1110', '1.11')],
    [createRow(32), matchInputError('invalid-row', '"2024-01-32"')],
    [createRow('17 25:00'), matchInputError('invalid-row', '"25:00"')],
    ['########,1.10,1.12,1.09,1.11,500', matchInputError('invalid-row', '########', 'spreadsheet')],
    [',1.10,1.12,1.09,1.11,500', matchInputError('invalid-row', 'date', 'missing')],
    ['connection lost', matchInputError('invalid-row', '"connection lost"')],
  ];

  test.each(CASES)('%s is named by line and cause, or left out on request', (invalidRow, expectedError) => {
    const lines = ['My bars', '', HEADER, createRow(15), '', createRow(16), invalidRow, createRow(18)];
    expect(() => readLines(lines)).toThrow(expectedError);
    expect(() => readLines(lines)).toThrow(matchInputError('invalid-row', 'bars.csv, line 7:', '--skip-bad-rows'));
    const file = readLines(lines, { skipBadRows: true });
    expect(listTimes(file)).toEqual(['2024-01-15 00:00', '2024-01-16 00:00', '2024-01-18 00:00']);
    expect(file.notes.join()).toMatch(/left out: 1. The first is line 7/);
  });

  test('is not mistaken for a title or a footer', () => {
    expect(() => readLines([HEADER, '2024-01-14,oops', createRow(15), createRow(16), createRow(17)])).toThrow(
      matchInputError('invalid-row', 'line 2:'),
    );
    expect(() => readLines([HEADER, createRow(15), createRow(16), createRow(17), '2024-01-18,1.1'])).toThrow(
      matchInputError('invalid-row', 'line 5:'),
    );
  });

  test('is named by its true line far into a file', () => {
    const rows = Array.from({ length: 20_000 }, (_, index) => `${1_700_000_040 + 60 * index},1.1,1.2,1.0,1.1,5\r`);
    rows[15_000] = rows[15_000].replace('1.2', 'x');
    expect(() => readLines([HEADER, ...rows])).toThrow(matchInputError('invalid-row', 'line 15002:', 'high "x"'));
  });

  test('with an unmatched quote cannot absorb the rows after it', () => {
    const lines = [
      `${HEADER},note`,
      `${createRow(15)},`,
      `${createRow(16)},"a`,
      `${createRow(17)},`,
      `${createRow(18)},b"`,
      `${createRow(19)},`,
    ];
    expect(() => readLines(lines)).toThrow(matchInputError('unclosed-quote', 'line 3:'));
    expect(() => readLines(lines.slice(0, 4))).toThrow(matchInputError('unclosed-quote', 'line 3:'));
  });
});

describe('valid input', () => {
  test('a close just outside the bar widens it', () => {
    const { bars, notes } = readLines([HEADER, createRow(15), createRow(16, '1.10,1.12,1.09,1.1203,500')]);
    expect(bars.bar(1)).toMatchObject({ high: 1.1203, low: 1.09, close: 1.1203 });
    expect(notes.join()).toMatch(/widened.*: 1, the first on line 3/);
  });

  test('two exports joined, with a holiday, an overlap and a total', () => {
    const holiday = createRow(17, 'null,null,null,null,null');
    const file = readLines([
      HEADER,
      createRow(18),
      createRow(19),
      HEADER,
      createRow(15),
      createRow(16),
      holiday,
      createRow(18),
      'Total,4,4,4,4,2000',
    ]);
    expect(listTimes(file).map((time) => time.slice(8, 10))).toEqual(['15', '16', '18', '19']);
    expect(file.notes).toHaveLength(4);
  });

  test('whole lines in quotes, from a spreadsheet that showed them in one column', () => {
    expect(readLines([HEADER, createRow(15), createRow(16)].map((line) => `"${line}";;`)).bars.close(1)).toBe(1.11);
  });

  test("a header in Windows' old code page", () => {
    const text = 'Fecha;Último;Apertura;Máximo;Mínimo;Vol.\n15.01.2024;1,11;1,10;1,12;1,09;1,5K\n';
    const { bars } = readBarFile(writeTempFile('a.csv', Buffer.from(text, 'latin1')));
    expect([...bars.rows.slice(1, 6)]).toEqual([1.1, 1.12, 1.09, 1.11, 1500]);
  });

  test('an offset is kept as written, or converted on request', () => {
    const lines = createDatedLines(['2024-01-15T10:00:00+02:00', '15.01.2024 11:00:00.000 GMT+0200']);
    expect(listTimes(readLines(lines))).toEqual(['2024-01-15 10:00', '2024-01-15 11:00']);
    expect(listTimes(readLines(lines, { utc: true }))).toEqual(['2024-01-15 08:00', '2024-01-15 09:00']);
  });

  test('any number reads as JavaScript reads it', async () => {
    const written = fc.tuple(fc.double({ min: -1e12, max: 1e12, noNaN: true }), fc.nat(12));
    await fc.assert(
      fc.property(written, ([value, decimals]) => {
        for (const text of [value.toFixed(decimals), String(value)]) {
          expect(parseNumber(text, 'point')).toBe(Number(text));
          expect(parseNumber(text.replace('.', ','), 'comma')).toBe(Number(text));
        }
      }),
      { seed: 1, numRuns: 3000 },
    );
  });
});

describe('ambiguous input', () => {
  test('day or month first is refused until an option or a later row resolves it', () => {
    const lines = createDatedLines(['01/02/2024 10:00', '01/02/2024 11:00']);
    expect(() => readLines(lines)).toThrow(
      matchInputError('ambiguous-date', 'line 2:', '2024-02-01', '2024-01-02', '--date-order dmy or --date-order mdy'),
    );
    expect(listTimes(readLines(lines, { dateOrder: 'mdy' }))[0]).toBe('2024-01-02 10:00');
    expect(listTimes(readLines([...lines, ...createDatedLines(['13/02/2024 10:00']).slice(1)]))[0]).toBe(
      '2024-02-01 10:00',
    );
  });

  test('three first days of months, or three days of January, are refused', () => {
    expect(() => readLines(createDatedLines(['01/01/2024', '01/02/2024', '01/03/2024']))).toThrow(
      matchInputError('ambiguous-date', '--date-order'),
    );
  });

  test('consecutive days resolve it, with a note', () => {
    const file = readLines(createDatedLines(['03/04/2024', '03/05/2024', '03/06/2024']));
    expect(listTimes(file)[2]).toBe('2024-03-06 00:00');
    expect(file.notes.join()).toMatch(/month first/);
  });

  test('both orders in one file are refused', () => {
    expect(() => readLines(createDatedLines(['13/01/2024', '01/14/2024']))).toThrow(
      matchInputError('invalid-row', 'line 3:', 'day first'),
    );
  });

  test('dates that a spreadsheet has half swapped are refused, not sorted', () => {
    const dates = ['2024-10-01', '2024-11-01', '2024-12-01', '13/01/2024', '14/01/2024', '25/01/2024'];
    const rows = dates.map((date, day) => `${date},${10 + day},${12 + day},${9 + day},${11 + day},5`);
    expect(() => readLines([HEADER, ...rows])).toThrow(
      matchInputError('swapped-dates', 'line 5:', '2024-01-13', '2024-12-01'),
    );
  });

  test('thousands or decimals is refused until an option or the symbol resolves it', () => {
    const lines = ['date;open;high;low;close', '2024-01-15;145,100;146,250;144,900;145,875'];
    expect(() => readLines(lines)).toThrow(
      matchInputError('ambiguous-decimal', 'line 2:', '145100', '145.1 ', '--decimal'),
    );
    expect(readLines(lines, { decimal: 'point' }).bars.close(0)).toBe(145_875);
    expect(readLines(lines, {}, 'USDJPY.csv').bars.close(0)).toBe(145.875);
  });

  test('ambiguous columns are refused until --columns names them', () => {
    const withoutHeader = [15, 16].map((day) => createRow(day, '1.10,1.12,1.09,1.11,500,7,0'));
    expect(() => readLines(withoutHeader)).toThrow(matchInputError('ambiguous-columns', 'spread'));
    expect(readLines(withoutHeader, { columns: 'date,open,high,low,close,-,spread' }).bars.bar(0).spread).toBe(7);
    const shortHeader = ['open,high,low,close', createRow(15, '1.10,1.12,1.09,1.11')];
    expect(readLines(shortHeader, { columns: 'date,open,high,low,close' }).bars.close(0)).toBe(1.11);
    expect(() => readLines(withoutHeader, { columns: 'date,opn' })).toThrow(
      matchInputError('invalid-columns', '"opn"', '"open"'),
    );
    expect(() => readLines(['time,open,high,low,close,close', createRow(15)])).toThrow(
      matchInputError('not-bars', '2 close', '--columns'),
    );
  });

  test('a file without a header, whose close comes before its low or its open, is refused', () => {
    const days = [10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20];
    expect(() => readLines(days.map((day) => createRow(day, '1.110,1.120,1.105,1.100')))).toThrow(
      matchInputError('ambiguous-columns', '--columns'),
    );
    const closeFirst = days.map((day) => createRow(day, [day + 1, day + 2, day - 1, day].join()));
    expect(() => readLines(closeFirst)).toThrow(matchInputError('ambiguous-columns', 'open and close', '--columns'));
  });
});

describe('a file that is not usable bars', () => {
  test.each([
    [
      [HEADER, createRow(15), createRow(16), createRow(15, '1.10,1.12,1.09,1.10,500')],
      matchInputError('duplicate-time', 'line 4:', 'close 1.1,', '1.11 on line 2'),
    ],
    [
      ['<DATE>\t<TIME>\t<BID>\t<ASK>\t<LAST>', '2024.01.15\t00:00:00.120\t1.1\t1.2\t'],
      matchInputError('not-bars', 'ticks'),
    ],
    [['20240115 000000120,1.10,1.11,0'], matchInputError('not-bars', 'ticks')],
    [['2020.07.01 00:00:00.123,1.1,1.09,1.5,2.5'], matchInputError('not-bars', 'ticks')],
    [
      ['symbol,time,open,high,low,close,v', `A,${createRow(15)}`, `B,${createRow(16)}`],
      matchInputError('invalid-row', 'line 3:', '"B"'),
    ],
    [
      ['time,open,high,low,close,spread', createRow(15, '1.1,1.2,1.0,1.1,0.0002')],
      matchInputError('invalid-row', 'spread 0.0002'),
    ],
    [
      createDatedLines(['2024-01-15 10:00:00', '2024-01-15 10:00:05']),
      matchInputError('timeframe-required', '5 s', '--timeframe'),
    ],
    [[HEADER], matchInputError('no-data')],
    [[''], matchInputError('no-data', 'empty')],
    [['\xd0\xcf\x11\xe0\0\0'], matchInputError('not-text')],
    [['1'.repeat(2 << 20)], matchInputError('not-text', '1 MB')],
  ])('is refused with its cause (%#)', (lines, expectedError) => {
    expect(() => readLines(lines)).toThrow(expectedError);
  });

  test('a table of other numbers is distinguished from invalid bars', () => {
    expect(() => readLines(['1.2,2.3', '3.4,4.5'])).toThrow(NotBarsError);
    expect(() => readLines(['time,rsi', '2024-01-15,50'])).toThrow(NotBarsError);
  });

  test('a missing file, a directory and a file over the limit', () => {
    expect(() => readBarFile('no-such.csv')).toThrow(matchInputError('cannot-read', 'no-such.csv'));
    expect(() => readBarFile(createTempDirectory())).toThrow(matchInputError('cannot-read', 'directory'));
    const huge = writeTempFile('huge.csv', HEADER);
    truncateSync(huge, 2 ** 30 + 1);
    expect(() => readBarFile(huge)).toThrow(matchInputError('file-too-large', '1 GB'));
    truncateSync(huge, 0);
  });

  test('a mutated file fails only with InputError', async () => {
    const text = [HEADER, ...[15, 16, 17, 18].map((day) => createRow(day))].join('\n');
    const edit = fc.tuple(fc.nat(text.length), fc.nat(12), fc.constantFrom('', ...'",;\t\n\r .:-/#e9', 'null'));
    await fc.assert(
      fc.property(fc.array(edit, { minLength: 1, maxLength: 5 }), (edits) => {
        const mutated = edits.reduce(
          (current, [offset, deleteCount, insertion]) =>
            current.slice(0, offset) + insertion + current.slice(offset + deleteCount),
          text,
        );
        try {
          expect(readLines([mutated]).bars.length).toBeGreaterThan(0);
        } catch (error) {
          if (!(error instanceof InputError)) throw error;
        }
      }),
      { seed: 1, numRuns: 1000 },
    );
  });
});

describe('AM and PM in a column of their own', () => {
  const PRICES = '1.10,1.12,1.09,1.11';
  const CLOCKS = ['12:00,AM', '1:00,AM', '11:00,am', '12:00,PM', '1:00,p.m.'];
  const EXPECTED = ['00', '01', '11', '12', '13'].map((hour) => `2024-01-15 ${hour}:00`);

  test.each([
    ['date,time,half,open,high,low,close', ','],
    ['time,,open,high,low,close', ' '],
    ['', ','],
  ])('are read under the header "%s"', (header, separator) => {
    expect(
      listTimes(readLines([header, ...CLOCKS.map((clock) => `2024-01-15${separator}${clock},${PRICES}`)])),
    ).toEqual(EXPECTED);
  });

  test('must be there in every row', () => {
    expect(() => readLines([...CLOCKS, '2:00,'].map((clock) => `2024-01-15,${clock},${PRICES}`))).toThrow(
      matchInputError('invalid-row', 'line 6:', 'AM'),
    );
  });
});

test('minutes in a column of their own are read, and checked', () => {
  const createLines = (last) => [
    'Date,Hour,Minute,Open,High,Low,Close',
    ...['9,30', '10,30', last].map((clock) => `2024-01-15,${clock},1.10,1.12,1.09,1.11`),
  ];
  expect(listTimes(readLines(createLines('11,30')))).toEqual(['09', '10', '11'].map((hour) => `2024-01-15 ${hour}:30`));
  expect(() => readLines(createLines('11,75'))).toThrow(matchInputError('invalid-row', 'line 4:', '"75"'));
});

describe('a last row with no line end', () => {
  const createLines = (first, last) => [
    'time,open,high,low,close',
    createRow(15, first),
    createRow(16, first),
    createRow(17, last),
  ];
  const PADDED = '1.10010,1.10900,1.10005,1.10555';
  const UNPADDED = '1.1001,1.109,1.10005,1.10555';

  test.each([
    [PADDED, '1.10010,1.10900,1.10005,1.105'],
    [UNPADDED, '1.1001,1.109,1.10005,1.1'],
  ])('is refused when its last price has lost digits', (first, last) => {
    expect(() => readLines(createLines(first, last))).toThrow(matchInputError('invalid-row', 'line 4:', 'truncated'));
    expect(readLines(createLines(first, last), { skipBadRows: true }).bars.length).toBe(2);
    expect(readLines([...createLines(first, last), '']).bars.length).toBe(3);
  });

  test.each([
    [PADDED, PADDED],
    [UNPADDED, '1.1001,1.109,1.10005,1.105'],
    [UNPADDED, '1.1001,1.109,1.10005,1.11'],
  ])('is read when nothing shows that', (first, last) => {
    expect(readLines(createLines(first, last)).bars.length).toBe(3);
  });
});

test.each([
  ...['EURUSDDaily', 'EURUSDMonthly', 'EURUSDmH1', 'EURUSDMN1', 'EURUSD15', 'EURUSD1440'].map((name) => [name, 'name']),
  ...['EURUSDTDaily', 'EURUSDmicroH1', 'EURUSDcH4'].map((name) => [name, 'unknown']),
])('the contract of %s.csv, as MetaTrader names it, is from: %s', (name, source) => {
  expect(readLines([HEADER, createRow(15)], {}, `${name}.csv`).instrument.specSource).toBe(source);
});

test('an uninitialised bar is invalid, although a price may be 0 or less', () => {
  const emptyBar = { time: 1e9, open: 0, high: 0, low: 0, close: 0, tickVolume: 0, spread: 0, realVolume: 0 };
  expect(validateBar(emptyBar)).toMatch(/all 0/);
  expect(validateBar({ ...emptyBar, low: -3 })).toBeUndefined();
});

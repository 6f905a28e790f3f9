import { linkSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { formatTime } from '../../src/market/time.ts';
import { readBlackouts } from '../../src/data/blackouts.ts';
import { generateCsvChunks, formatCsvLine } from '../../src/io/csv-output.ts';
import { readNumericTable } from '../../src/data/numeric-table.ts';
import { writeOutputFile } from '../../src/io/output-file.ts';
import { matchInputError } from './input-errors.ts';
import { writeTempFile, TIME_SPELLINGS } from './spellings.ts';

const writeTable = (...lines) => writeTempFile('table.csv', lines.join('\r\n'));
const getColumns = (table) => Object.fromEntries(table.names.map((name, index) => [name, [...table.columns[index]]]));

describe('a numeric table', () => {
  test('needs no header', () => {
    expect(getColumns(readNumericTable(writeTable('1.2,2.3', '-3,4e-2')))).toEqual({
      column1: [1.2, -3],
      column2: [2.3, 0.04],
    });
  });

  test('keeps numbers, in time order, and leaves out text and row numbers', () => {
    const table = readNumericTable(
      writeTable('Indicators', ';Datum;rsi;rsi;trend', '0;16.01.2024;1.050,5;2;up', '1;15.01.2024;-0,25;3;down'),
    );
    expect(getColumns(table)).toEqual({ rsi: [-0.25, 1050.5], rsi_2: [3, 2] });
    expect([...table.times].map(formatTime)).toEqual(['2024-01-15 00:00:00', '2024-01-16 00:00:00']);
    expect(table.notes.join()).toMatch(/left out: trend/);
  });

  test("takes MQL5's EMPTY_VALUE, in each of its spellings, for missing", () => {
    const empties = ['1.7976931348623157e+308', '1.797693134862316e+308', BigInt(Number.MAX_VALUE), 'inf', 'nan', ''];
    const table = readNumericTable(writeTable('a,b', ...empties.map((cell) => `1,${cell}`), '2,5'));
    expect(getColumns(table).b).toEqual([NaN, NaN, NaN, NaN, NaN, NaN, 5]);
  });

  test('keeps the rows and columns of indicators that are still warming up', () => {
    const rows = Array.from({ length: 400 }, (_, index) => (index < 300 ? `${index},,,` : `${index},1.5,2.5,3.5`));
    const table = readNumericTable(writeTable('n,a,b,c', ...rows));
    expect([table.rowCount, table.names.join(), table.columns[3][399]]).toEqual([400, 'n,a,b,c', 3.5]);
  });

  test('keeps a column called "day" or "time" that holds no dates', () => {
    expect(readNumericTable(writeTable('day,time,x', '1,3,0.5', '2,4,0.7')).names).toEqual(['day', 'time', 'x']);
  });

  test('does not take large numbers for times, and sort by them', () => {
    const table = readNumericTable(writeTable('300000000,1', '100000000,2', '400000000,3', '200000000,4'));
    expect([table.times, getColumns(table).column2]).toEqual([undefined, [1, 2, 3, 4]]);
  });

  test('names a cell that is no number', () => {
    expect(() => readNumericTable(writeTable('a,b', '1,2', '3,4', '5,x'))).toThrow(
      matchInputError('invalid-row', 'line 4:', '"x" under b'),
    );
  });
});

describe('blackouts', () => {
  const PERIODS = [
    { from: '2024-01-05 15:25:00', to: '2024-01-05 15:45:00' },
    { from: '2024-01-31 20:55:00', to: '2024-01-31 22:00:00' },
  ];

  test.each(Object.keys(TIME_SPELLINGS).filter((name) => !/WithoutZeros|AndFraction/.test(name)))('in %s', (name) => {
    const formatCells = (time) => TIME_SPELLINGS[name](Date.parse(`${time}Z`) / 1000).join(' ');
    const rows = PERIODS.map(({ from, to }) => `Payrolls, US;${formatCells(from)};${formatCells(to)};high`);
    expect(readBlackouts(writeTable('Event;From;To;Impact', ...rows))).toEqual(PERIODS);
  });

  test('as one date and two times, or as two dates with their times', () => {
    expect(readBlackouts(writeTable('date,start,end', '2024-01-05,15:25,15:45'))).toEqual([PERIODS[0]]);
    expect(readBlackouts(writeTable('2024.01.05\t15:25\t2024.01.05\t15:45'))).toEqual([PERIODS[0]]);
  });

  test('include the whole of a last day', () => {
    expect(readBlackouts(writeTable('to,from', '2024-12-26,2024-12-24'))).toEqual([
      { from: '2024-12-24 00:00:00', to: '2024-12-26 23:59:59' },
    ]);
  });

  test('are refused when ambiguous, backwards or incomplete', () => {
    expect(() => readBlackouts(writeTable('from,to', '05/01/2024 15:25,05/01/2024 15:45'))).toThrow(
      matchInputError('ambiguous-date', 'line 2:', 'year first'),
    );
    expect(() => readBlackouts(writeTable('from,to', '2024-01-05,2024-01-04'))).toThrow(
      matchInputError('invalid-row', 'line 2:', '2024-01-04'),
    );
    expect(() => readBlackouts(writeTable('time,event', '2024-01-05 15:30,NFP'))).toThrow(
      matchInputError('invalid-columns'),
    );
    const lastRowInvalid = writeTable(
      'event,from,to',
      'a,2024-01-05,2024-01-06',
      'b,2024-01-07,2024-01-08',
      'c,soon,later',
    );
    expect(() => readBlackouts(lastRowInvalid)).toThrow(matchInputError('invalid-row', 'line 4:', '"soon"'));
  });
});

describe('CSV output', () => {
  test('keeps precision, leaves what is not ready empty, and gives a spreadsheet no formula', () => {
    const cells = [0.1 + 0.2, NaN, undefined, -1, '-1', '=1+1', '@x', 'a,"b"', 'x;=1', 'x\t=1', true];
    expect(formatCsvLine(cells)).toBe(`0.30000000000000004,,,-1,-1,'=1+1,'@x,"a,""b""","x;=1","x\t=1",true`);
  });

  test('never replaces an input, under any of its names', () => {
    const input = writeTempFile('bars.csv', 'original');
    const link = join(dirname(input), 'link.csv');
    linkSync(input, link);
    expect(() => writeOutputFile(link, 'result', [undefined, input])).toThrow(matchInputError('output-conflict'));
    expect(readFileSync(input, 'utf8')).toBe('original');
  });

  test('never replaces a file that was read, although the caller does not know of it', () => {
    const news = writeTable('from,to', '2024-01-05,2024-01-06');
    readBlackouts(news);
    expect(() => writeOutputFile(news, 'result', [])).toThrow(matchInputError('output-conflict'));
  });

  test('is written atomically', () => {
    const path = writeTempFile('result.csv', 'earlier');
    function* generateFailingRows() {
      for (let index = 0; index < 100_000; index++) yield [index];
      throw new Error('stopped');
    }
    expect(() => writeOutputFile(path, generateCsvChunks(['n'], generateFailingRows()), [])).toThrow('stopped');
    expect([readFileSync(path, 'utf8'), readdirSync(dirname(path))]).toEqual(['earlier', ['result.csv']]);
    writeOutputFile(path, generateCsvChunks(['n'], [[1], [2]]), []);
    expect(readFileSync(path, 'utf8')).toBe('n\n1\n2\n');
  });
});

test('blackouts take AM and PM from columns of their own', () => {
  const path = writeTempFile('news.csv', 'date,from,,to,\n2024-01-15,11:30,AM,1:30,PM\n');
  expect(readBlackouts(path)).toEqual([{ from: '2024-01-15 11:30:00', to: '2024-01-15 13:30:00' }]);
});

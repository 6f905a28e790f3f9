import { formatTime, MINUTE } from '../market/time.ts';
import { isPriceName } from './bars/bar-columns.ts';
import { CsvFile, quoteCell, RowError } from './csv/csv-file.ts';
import { parseTimeNumber } from './csv/dates.ts';
import { findDecimalMark, type DecimalHints } from './csv/decimal-mark.ts';
import { columnMatches, createNameMatcher, isSymbolName, matchesMajority } from './csv/header.ts';
import { isMissing, isNumber, parseAnyNumber, parseNumber, type DecimalMark } from './csv/numbers.ts';
import { findTimeColumns } from './csv/time-columns.ts';
import { readSampleTimes, TimeReader, type TimeColumns, type TimeOptions } from './csv/time-reader.ts';

export interface Tick {
  /** In epoch seconds, with a fraction. Never less than the previous tick's. */
  time: number;
  bid: number;
  /** Equal to `bid` in a file of trades, which has one price. */
  ask: number;
}

export interface TickColumns {
  time: TimeColumns;
  bid: number;
  ask: number;
  symbol?: number;
}

export interface TickFileOptions extends TimeOptions {
  decimal?: DecimalMark;
  skipBadRows?: boolean;
  /** Selects the rows of one symbol, in a file that has a column of symbols. */
  symbol?: string;
}

/** In a file without a header, two columns are a bid and an ask only if they are closer than this fraction. */
const MAX_RELATIVE_SPREAD = 0.05;
/** A larger ratio between consecutive bids indicates a misplaced decimal mark. */
const MAX_PRICE_RATIO = 5;
/** After a clock's seconds, or after HistData's `20240115 143000`. */
const SECOND_FRACTION = /(?<=:\d\d:\d\d)[.,:](\d+)|(?<=^\d{8} \d{6}) ?(\d{3,7})$/;

const isBid = createNameMatcher('bid bidprice');
const isAsk = createNameMatcher('ask askprice offer');
const isTradePrice = createNameMatcher('last price lastprice tradeprice');

/** No bar starts at a fraction of a second. */
function hasSubsecondTimes({ sample }: CsvFile, { date, clock = date }: TimeColumns): boolean {
  return matchesMajority(sample, (cells) => /[1-9]/.test(SECOND_FRACTION.exec(cells[clock] ?? '')?.[0] ?? ''));
}

/** The columns of a tick file, or undefined if the file is another table. `names` replaces the header. */
export function findTickColumns(
  file: CsvFile,
  names: string[] | undefined,
  options: TimeOptions,
): TickColumns | undefined {
  const { sample } = file;
  const time = findTimeColumns(sample, names);
  if (!time) return undefined;
  const readValue = (cells: string[], column: number): number => parseAnyNumber(cells[column] ?? '');
  if (names) {
    const [bid, ask, price, symbol] = [isBid, isAsk, isTradePrice, isSymbolName].map((isName) =>
      names.findIndex(
        (name, column) => isName(name) && (isName === isSymbolName || sample.some((cells) => readValue(cells, column))),
      ),
    );
    // The MetaTrader5 package has the time twice: in seconds, and in milliseconds.
    const milliseconds = names.indexOf('time_msc');
    const common = { time: milliseconds < 0 ? time : { date: milliseconds }, symbol: symbol < 0 ? undefined : symbol };
    const rangeColumns = [...names.keys()].filter((column) => isPriceName(names[column]));
    if (rangeColumns.length < 2) {
      const first = bid < 0 ? price : bid;
      // Investing.com heads the close "Price", beside names in other languages.
      const countNear = (cells: string[]): number =>
        cells.filter(
          (_, column) => Math.abs(readValue(cells, column) / readValue(cells, first) - 1) < MAX_RELATIVE_SPREAD,
        ).length;
      const mayBeBars = (bid < 0 || ask < 0) && matchesMajority(sample, (cells) => countNear(cells) >= 3);
      return first < 0 || mayBeBars ? undefined : { ...common, bid: first, ask: bid < 0 || ask < 0 ? first : ask };
    }
    // Some programs write each trade as a bar with four equal prices.
    const [first] = rangeColumns;
    const isFlat = sample.every((cells) => rangeColumns.every((column) => cells[column] === cells[first]));
    return isFlat && hasSubsecondTimes(file, time) ? { ...common, bid: first, ask: first } : undefined;
  }
  const numeric = [...sample[0].keys()].filter(
    (column) => column > Math.max(time.date, time.clock ?? 0) && columnMatches(sample, column, isNumber),
  );
  const hasSeconds = (): boolean => readSampleTimes(file, time, options).some((seconds) => seconds % MINUTE !== 0);
  if (numeric.length === 0 || !(hasSubsecondTimes(file, time) || (numeric.length < 4 && hasSeconds())))
    return undefined;
  const getRatio = (cells: string[], column: number, base: number): number =>
    readValue(cells, column) / readValue(cells, base);
  const isPrice = (column: number): boolean =>
    matchesMajority(sample, (cells) => Math.abs(getRatio(cells, column, numeric[0]) - 1) < MAX_RELATIVE_SPREAD);
  if (!isPrice(numeric[1])) return { time, bid: numeric[0], ask: numeric[0] };
  // NinjaTrader writes the last trade before the bid and ask.
  const isTradeFirst = /^\d{8} \d{6} \d+$/.test(sample[0][time.date]) && isPrice(numeric[2]);
  const [first, second] = numeric.slice(isTradeFirst ? 1 : 0);
  // Dukascopy writes the ask first.
  const isAskFirst = matchesMajority(sample, (cells) => getRatio(cells, second, first) < 1);
  return isAskFirst ? { time, bid: second, ask: first } : { time, bid: first, ask: second };
}

/** Streams the ticks of `file`. An empty or zero bid or ask repeats the previous one, as in MT5's export. */
export function* readTicks(
  file: CsvFile,
  columns: TickColumns,
  options: TickFileOptions & DecimalHints,
): Generator<Tick> {
  const mark = findDecimalMark(file, [columns.bid, columns.ask], options);
  const timeReader = new TimeReader(file, [columns.time], 'series', options);
  const matchesSymbol = file.createSymbolFilter(columns.symbol, options.symbol);
  const clockColumn = columns.time.clock ?? columns.time.date;
  const minCellCount = 1 + Math.min(columns.bid, columns.ask);
  let previous: Tick = { time: -Infinity, bid: NaN, ask: NaN };
  const ticks: Tick[] = [];

  const readTime = (cells: string[]): number => {
    const text = cells[clockColumn] ?? '';
    if (/^\d{9,}([.,]\d+)?$/.test(text) && !/^(19|20)\d{10}(\d\d)?$/.test(text)) {
      return parseTimeNumber(text, true) ?? timeReader.read(cells);
    }
    // Without its fraction, the time of day is in the reader's cache.
    const fraction = SECOND_FRACTION.exec(text);
    if (!fraction) return timeReader.read(cells);
    const seconds = timeReader.read(cells.with(clockColumn, text.replace(SECOND_FRACTION, '')));
    return seconds + Number(`0.${fraction[1] ?? fraction[2]}`);
  };
  const readPrice = (cells: string[], field: 'bid' | 'ask'): number => {
    const text = cells[columns[field]] ?? '';
    const price = parseNumber(text, mark);
    if (Math.abs(price) < 1e15 || isMissing(text)) return price || previous[field];
    throw new RowError(`the ${field} ${quoteCell(text)} is not a price with a decimal ${mark}.`);
  };

  const parseRow = (cells: string[]): void => {
    const time = readTime(cells);
    if (!matchesSymbol(cells)) return;
    if (cells.length < minCellCount) throw new RowError(`it ends after ${cells.length} of ${file.width} cells.`);
    if (time < previous.time) {
      const hint = 'Sort the ticks oldest first. If their times carry an offset and the clocks went back, pass --utc.';
      throw new RowError(`the tick of ${formatTime(time)} follows a later one, of ${formatTime(previous.time)}.`, hint);
    }
    const tick = { time, bid: readPrice(cells, 'bid'), ask: readPrice(cells, 'ask') };
    const ratio = tick.bid / previous.bid;
    if (ratio > MAX_PRICE_RATIO || (ratio > 0 && ratio < 1 / MAX_PRICE_RATIO)) {
      throw new RowError(`bid ${tick.bid} follows ${previous.bid}, so a decimal mark has been lost or moved.`);
    }
    previous = tick;
    if (!Number.isNaN(tick.bid + tick.ask)) ticks.push(tick);
  };
  const blocks = file.readInBlocks(parseRow, options.skipBadRows ?? false);
  while (!blocks.next().done) yield* ticks.splice(0);
}

/** Streams (time, bid, ask) from a tick file, oldest first, in constant memory unless the file is compressed. */
export function readTickFile(path: string, options: TickFileOptions = {}): { ticks: Generator<Tick>; notes: string[] } {
  const file = new CsvFile(path);
  const columns = findTickColumns(file, file.header, options);
  if (!columns)
    throw file.createError('not-ticks', 'it is not a tick file, which has a time, a bid and an ask in each row.');
  return { ticks: readTicks(file, columns, options), notes: file.notes };
}

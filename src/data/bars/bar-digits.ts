import { formatPercent, roundDecimal } from '../../common/format.ts';
import type { BarSeries } from '../../market/bar-series.ts';
import type { Instrument } from '../../market/instrument.ts';
import { inferSymbolSpec } from '../../market/standard-symbols.ts';
import { quoteCell, type CsvFile } from '../csv/csv-file.ts';
import { CORRUPT_DECIMALS_HINT, GROUPED_INTEGER } from '../csv/decimal-mark.ts';
import { countDecimals, type DecimalMark } from '../csv/numbers.ts';
import { listPriceCells, PRICE_FIELDS, type BarColumns } from './bar-columns.ts';
import type { NamedSymbol } from './bar-symbol.ts';

/** The first bars set the digits, so that adding later ones does not change what a point was. */
const SAMPLE_BAR_COUNT = 100;
const MAX_DIGITS = 8;
const MAX_SMALL_PRICE_DIGITS = 10;
const MAX_TYPICAL_DIGITS = 5;
/** Some vendors keep prices in single precision, which has this relative error. */
const FLOAT32_EPSILON = 1.2e-7;
/** As a fraction of the price. Larger steps distort returns and fills. */
const MAX_RELATIVE_STEP = 0.004;
/** With fewer decimals, a large step may be the real tick size of a cheap share. */
const MIN_ROUNDED_DIGITS = 4;

type Prices = { bars: BarSeries; columns: BarColumns; mark: DecimalMark };
type SymbolInfo = Omit<Instrument, 'timeframe'>;

/** The fewest decimals that hold the first bars' prices. */
function countRequiredDigits(bars: BarSeries): number {
  const prices = [...bars.slice(0, SAMPLE_BAR_COUNT)].flatMap((bar) => PRICE_FIELDS.map((field) => bar[field]));
  const isSufficient = (digits: number): boolean =>
    prices.every((price) => Math.abs(roundDecimal(price, digits) - price) <= FLOAT32_EPSILON * Math.abs(price));
  const maxDigits = prices.every((price) => Math.abs(price) < 1e-4) ? MAX_SMALL_PRICE_DIGITS : MAX_DIGITS;
  return [...Array(maxDigits).keys()].find(isSufficient) ?? maxDigits;
}

/** Throws if the prices contradict the broker's specification. */
function checkAgainstSpec(file: CsvFile, { standard, broker }: NamedSymbol, { bars, columns }: Prices): void {
  if (!broker) return;
  const { digits } = broker.spec;
  const requiredDigits = countRequiredDigits(bars);
  if (columns.spread !== undefined && requiredDigits > digits) {
    const cause = `its prices have ${requiredDigits} decimals, but ${broker.path} has ${digits}, so its spreads are in other points.`;
    const hint = `Use the specification of the broker that gave the bars, or pass --digits ${digits} if the spreads are right.`;
    throw file.createError('spec-mismatch', `${cause} ${hint}`);
  }
  // A standard symbol's prices are checked against their usual size instead.
  if (standard || digits <= 3) return;
  const cells = listPriceCells(file.sample, columns);
  if (!cells.every((cell) => GROUPED_INTEGER.test(cell))) return;
  const cause = `its prices read like ${quoteCell(cells[0])}, but ${broker.path} has ${digits} digits.`;
  const hint = `${CORRUPT_DECIMALS_HINT} If the prices are right, pass --digits ${digits}.`;
  throw file.createError('implausible-price', `${cause} ${hint}`, file.firstLine);
}

function checkRounding(file: CsvFile, { name, standard, broker }: NamedSymbol, bars: BarSeries, digits: number): void {
  const isSmallPrice = !standard && !broker && digits >= MIN_ROUNDED_DIGITS;
  if (bars.length < SAMPLE_BAR_COUNT && !isSmallPrice) return;
  const [firstStep, lastStep] = [0, bars.length - 1].map(
    (index) => Number(`1e-${digits}`) / Math.abs(bars.close(index)),
  );
  const step = lastStep >= MAX_RELATIVE_STEP ? lastStep : firstStep;
  if (step < MAX_RELATIVE_STEP || step === Infinity) return;
  const cause = `prices have only ${digits} decimals, so ${name} moves in steps of ${formatPercent(step)}`;
  if (step === lastStep && (standard || isSmallPrice)) {
    const hint = `If they were rounded, export them with more decimals. If they are exact, pass --digits ${digits}.`;
    throw file.createError('rounded-prices', `its ${cause}. ${hint}`, file.firstLine);
  }
  if (!broker)
    file.warnings.push(`The ${cause}${step === lastStep ? '' : ' at first'}. If they were rounded, results are wrong.`);
}

export function describeSymbol(file: CsvFile, symbol: NamedSymbol, prices: Prices, digitsOption?: number): SymbolInfo {
  const { name, standard, broker } = symbol;
  const requiredDigits = countRequiredDigits(prices.bars);
  const latestDigits = countRequiredDigits(prices.bars.slice(Math.max(0, prices.bars.length - SAMPLE_BAR_COUNT)));
  if (digitsOption === undefined) {
    checkRounding(file, symbol, prices.bars, Math.max(requiredDigits, latestDigits));
    checkAgainstSpec(file, symbol, prices);
  } else if (broker && digitsOption !== broker.spec.digits) {
    const cause = `--digits is ${digitsOption}, but ${broker.path} says ${broker.spec.digits}.`;
    throw file.createError('spec-mismatch', `${cause} Leave one of them out.`);
  }
  if (broker) return { symbol: name, spec: broker.spec, specSource: 'broker' };
  // MetaTrader pads each price with zeros to the symbol's digits.
  const cells = listPriceCells(file.sample.slice(0, SAMPLE_BAR_COUNT), prices.columns);
  const decimalCounts = new Set(cells.filter(Boolean).map((cell) => countDecimals(cell, prices.mark)));
  const paddedDigits = decimalCounts.size === 1 ? Math.min(MAX_DIGITS, ...decimalCounts) : 0;
  // Vendors pad too, to any width. A spread column shows that MetaTrader wrote the file.
  const isMetaTraderPadding = prices.columns.spread !== undefined || paddedDigits === standard?.maxDigits;
  let digits = isMetaTraderPadding ? Math.max(requiredDigits, paddedDigits) : requiredDigits;
  // No broker quotes a standard symbol outside these two; other values come from rounding or a vendor's arithmetic.
  if (standard && digits !== standard.maxDigits - 1) {
    digits = standard.base === 'XAU' && digits < standard.maxDigits ? 2 : standard.maxDigits;
  }
  // A broker's history from before it quoted tenths of a pip has a decimal less, but its spreads are in today's points.
  if (latestDigits === standard?.maxDigits) digits = latestDigits;
  if (!standard && digitsOption === undefined && latestDigits > digits) {
    file.notes.push(
      `The first bars have ${digits} decimals and the last have ${latestDigits}. A point is the first's last decimal, and ` +
        `trades are rounded to it: pass --digits ${latestDigits} for the finer one.`,
    );
  }
  const spec = inferSymbolSpec(digitsOption ?? digits, standard);
  const mayLackDecimal = standard
    ? standard.base !== 'XAU' && digits < standard.maxDigits
    : paddedDigits === 0 && digits < MAX_TYPICAL_DIGITS;
  if (mayLackDecimal && prices.columns.spread !== undefined && digitsOption === undefined) {
    file.notes.push(
      `The spreads are taken as points of ${spec.point}, the prices' last decimal. If your broker quotes more ` +
        'decimals, that overstates them: pass --digits.',
    );
  }
  return { symbol: name, spec, specSource: standard ? 'name' : 'unknown' };
}

import type { SymbolSpec } from './symbol-spec.ts';

/** A symbol whose contract is the same at nearly every broker. */
export interface StandardSymbol {
  base: string;
  quote: string;
  contractSize: number;
  /** The maximum number of decimals that brokers quote. */
  maxDigits: number;
  /** The order of magnitude of its price, where that has held for decades. */
  approximatePrice?: number;
}

const APPROXIMATE_USD_RATES: Record<string, number | undefined> = {
  ...{ USD: 1, EUR: 1.2, GBP: 1.5, CHF: 1, AUD: 0.7, NZD: 0.7, CAD: 0.8, SGD: 0.7, JPY: 0.009, XAU: 1000 },
  ...{ HKD: 0.13, CNH: 0.15, SEK: 0.12, NOK: 0.12, DKK: 0.16, PLN: 0.27, CZK: 0.04, HUF: 0.004, ILS: 0.27 },
  ...{ MXN: undefined, ZAR: undefined, TRY: undefined, THB: undefined },
};
const CURRENCY = Object.keys(APPROXIMATE_USD_RATES).join('|');

/** A pair with a broker's prefix or suffix: `EURUSD.a`, `EURUSDm`, `#EURUSD`, `EUR/USD`, `GOLD`. */
const PAIR = new RegExp(`(?<![a-z])(?:(${CURRENCY})[/_ -]?(${CURRENCY})|(?<=^\\W*)GOLD)([a-z]*)`, 'i');
/** Suffixes that name an account type. Others may mean another asset (`EURUSDT`) or lot (`EURUSDmicro`). */
const ACCOUNT_SUFFIX = /^(|[a-bd-su-z]|pro|ecn|raw|std|stp|sb|fx|vip|spot)$/i;
const SMALL_LOTS = /(?<![a-z])(micro|mini|cents?|(?<=[._-])c)(?![a-z])/i;
/** Any other word after `GOLD` may make it a stock or another currency's price, as in `Gold Fields` and `GOLD_EUR`. */
const GOLD_QUALIFIER = /^(mn|daily|weekly|monthly|usd|futures|historical)$/i;

/** The standard symbol that `name` stands for or, as with a file's name, contains. */
export function findStandardSymbol(name: string): StandardSymbol | undefined {
  const match = PAIR.exec(name);
  if (!match || !ACCOUNT_SUFFIX.test(match[3]) || SMALL_LOTS.test(name)) return undefined;
  const nextWord = /[a-z]+/i.exec(name.slice(match.index + match[0].length))?.[0] ?? '';
  if (!match[1] && !ACCOUNT_SUFFIX.test(nextWord) && !GOLD_QUALIFIER.test(nextWord)) return undefined;
  const [base, quote] = [match[1] ?? 'XAU', match[2] ?? 'USD'].map((code) => code.toUpperCase());
  if (base === quote || quote === 'XAU') return undefined;
  const [baseRate, quoteRate] = [APPROXIMATE_USD_RATES[base], APPROXIMATE_USD_RATES[quote]];
  return {
    base,
    quote,
    contractSize: base === 'XAU' ? 100 : 100_000,
    maxDigits: base === 'XAU' || quote === 'JPY' || quote === 'HUF' ? 3 : 5,
    approximatePrice: baseRate && quoteRate && baseRate / quoteRate,
  };
}

/** Wide enough for prices since 1971. Gold's has moved most; for a pair, a price that is off by a factor of 10 is rejected. */
export function isPlausiblePrice({ base, approximatePrice = NaN }: StandardSymbol, price: number): boolean {
  const maxRatio = base === 'XAU' ? 30 : 6;
  return price > approximatePrice / maxRatio && price < approximatePrice * maxRatio;
}

export const getPairName = (standard?: StandardSymbol): string | undefined =>
  standard && standard.base + standard.quote;

/**
 * The specification that digits and a name imply. A standard symbol's tick value is exact in its quote currency, which
 * therefore stands as the deposit currency. Without one, a point on one lot is worth 1.
 */
export function inferSymbolSpec(digits: number, standard?: StandardSymbol): SymbolSpec {
  const point = Number(`1e-${digits}`);
  const pointsPerUnit = Number(`1e${digits}`);
  const contractSize = standard?.contractSize ?? pointsPerUnit;
  return {
    digits,
    point,
    tickSize: point,
    tickValue: contractSize / pointsPerUnit,
    contractSize,
    volumeMin: 0.01,
    volumeStep: 0.01,
    volumeMax: 100,
    stopsLevel: 0,
    ...(standard && {
      currencyBase: standard.base,
      currencyMargin: standard.base,
      currencyProfit: standard.quote,
      currencyAccount: standard.quote,
    }),
  };
}

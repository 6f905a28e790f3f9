import type { Instrument } from '../market/instrument.ts';
import { findStandardSymbol } from '../market/standard-symbols.ts';
import type { SymbolSpec } from '../market/symbol-spec.ts';

/** Two tick values agree within this ratio, which allows for the spread and for a rate's move since the bar closed. */
const MAX_AGREEMENT_RATIO = 1.1;
/** The same for a value converted at a currency's long-run rate. */
const MAX_ROUGH_RATE_RATIO = 3;

function isWithinRatio(value: number, expected: number, maxRatio = MAX_AGREEMENT_RATIO): boolean {
  return value <= expected * maxRatio && expected <= value * maxRatio;
}

/** Brokers give indices a base currency too, but only a spot pair's price is an exchange rate. */
export function isCurrencyPair({ symbol, spec, specSource }: Omit<Instrument, 'timeframe'>): boolean {
  if (spec.profitMode === 'tick-value') return false;
  const pair = `${spec.currencyBase}${spec.currencyProfit}`;
  return specSource === 'name' || symbol.toUpperCase().replace(/\W/g, '').includes(pair);
}

/**
 * Reconciles three sources of the value of one tick on one lot: the terminal's tick value, which brokers get wrong;
 * `OrderCalcProfit`; and the contract size, which a future's profit does not follow.
 */
export class TickValueResolver {
  /** By the contract size, in the profit currency. */
  private readonly contractValue: number;
  private readonly profitMode: SymbolSpec['profitMode'];
  private readonly isPair: boolean;
  private readonly isDirect: boolean;
  private readonly isInverse: boolean;
  /** The long-run rate of the profit currency in the account's; NaN when unknown. */
  private readonly roughRate: number;

  constructor(instrument: Omit<Instrument, 'timeframe'>) {
    const { contractSize, tickSize, currencyBase, currencyProfit, currencyAccount } = instrument.spec;
    // A specification that is implied by a name says nothing about the account.
    const isKnown = instrument.specSource === 'broker' && contractSize > 0 && !!currencyProfit && !!currencyAccount;
    this.contractValue = contractSize * tickSize;
    this.profitMode = instrument.spec.profitMode;
    this.isPair = isCurrencyPair(instrument);
    this.isDirect = isKnown && currencyProfit === currencyAccount;
    this.isInverse = isKnown && this.isPair && currencyBase === currencyAccount;
    this.roughRate =
      (isKnown ? findStandardSymbol(currencyProfit + currencyAccount)?.approximatePrice : undefined) ?? NaN;
  }

  /** The value to size from, in the account's currency; NaN when the sources conflict. `calculated` is 0 if unknown. */
  resolve(reported: number, calculated: number, price: number): number {
    const isExact = this.isDirect || this.isInverse;
    const rate = this.isDirect ? 1 : this.isInverse ? 1 / price : this.roughRate;
    const expected = this.contractValue * rate;
    const maxRatio = isExact ? MAX_AGREEMENT_RATIO : MAX_ROUGH_RATE_RATIO;

    if (calculated > 0) {
      if (!isWithinRatio(reported, calculated)) {
        const matchesContract = Number.isNaN(rate)
          ? isWithinRatio(calculated, this.contractValue)
          : isWithinRatio(calculated, expected, maxRatio);
        return matchesContract ? calculated : NaN;
      }
      // Where both differ from the contract, the symbol is a future. A pair worth less than its contract is not.
      return this.isPair && calculated * maxRatio < expected ? NaN : Math.max(reported, calculated);
    }

    if (Number.isNaN(rate)) return reported;
    // The broker has left the value in the profit currency.
    if (!isExact && isWithinRatio(reported, this.contractValue, 1 + 1e-9)) return NaN;
    if (this.profitMode === 'tick-value' || isWithinRatio(reported, expected, maxRatio)) return reported;
    // With neither a third source nor a profit mode, the larger value gives the smaller position.
    if (reported > expected && this.profitMode === undefined) return this.isPair ? NaN : reported;
    return isExact ? expected : NaN;
  }
}

import { roundToInteger } from '../market/price-grid.ts';
import { DAY, WEEK } from '../market/time.ts';
import { DrawdownTracker, type Drawdowns } from './drawdown.ts';
import { roundMoney } from '../portfolio/currency-converter.ts';
import type { Trade } from './trade.ts';

/** The metrics of MT5's tester report that deals determine. Null is a metric that does not exist, as with no trades. */
export interface TradeMetrics {
  deposit: number;
  netProfit: number;
  grossProfit: number;
  /** Negative. As in the tester, it includes every entry's commission. */
  grossLoss: number;
  /** Null with no loss. */
  profitFactor: number | null;
  expectedPayoff: number | null;
  /** With `spread`, `slippage`, `commission` and `swap`, which are negative as costs, it sums to `netProfit`. */
  profitBeforeCosts: number;
  spread: number;
  slippage: number;
  commission: number;
  swap: number;
  balanceDrawdown: Drawdowns;
  trades: number;
  longTrades: number;
  longWins: number;
  shortTrades: number;
  shortWins: number;
  wins: StreakMetrics;
  losses: StreakMetrics;
  zScore: number | null;
  ahpr: number | null;
  ghpr: number | null;
  lrCorrelation: number | null;
  lrStandardError: number | null;
  /** In seconds. As in the tester, Saturdays and Sundays do not count. */
  holdingTime: { minimal: number; maximal: number; average: number } | null;
}

/** About the winning trades, or the losing ones. A trade's result here leaves out its entry's commission. */
export interface StreakMetrics {
  trades: number;
  largest: number;
  average: number;
  /** The longest streak, and its amount. */
  longestStreak: number;
  longestStreakMoney: number;
  /** The streak with the largest amount, and its length. */
  largestStreakMoney: number;
  largestStreak: number;
  averageStreak: number;
}

export function toFiniteOrNull(value: number): number | null {
  return Number.isFinite(value) ? value : null;
}

/** A clock that stops on Saturdays and Sundays. */
function toWeekdaySeconds(time: number): number {
  const sinceMonday = time + 3 * DAY;
  // Rounding down, without the slow conversion to an integer and back.
  const weeks = roundToInteger(sinceMonday * (1 / WEEK) - 0.5);
  const weekOffset = sinceMonday - weeks * WEEK;
  return weeks * 5 * DAY + (weekOffset < 5 * DAY ? weekOffset : 5 * DAY);
}

/** Amounts are positive; `getMetrics` restores the sign. */
class StreakTracker {
  trades = 0;
  streakCount = 0;
  sum = 0;
  private largest = 0;
  private streakLength = 0;
  private streakAmount = 0;
  private maxStreakLength = 0;
  private maxLengthStreakAmount = 0;
  private maxStreakAmount = 0;
  private maxAmountStreakLength = 0;

  add(amount: number, isContinuation: boolean): void {
    if (!isContinuation) {
      this.streakCount++;
      this.streakLength = this.streakAmount = 0;
    }
    this.trades++;
    this.sum += amount;
    this.streakLength++;
    this.streakAmount += amount;
    if (amount > this.largest) this.largest = amount;
    if (
      this.streakLength > this.maxStreakLength ||
      (this.streakLength === this.maxStreakLength && this.streakAmount > this.maxLengthStreakAmount)
    ) {
      this.maxStreakLength = this.streakLength;
      this.maxLengthStreakAmount = this.streakAmount;
    }
    if (this.streakAmount > this.maxStreakAmount) {
      this.maxStreakAmount = this.streakAmount;
      this.maxAmountStreakLength = this.streakLength;
    }
  }

  getMetrics(sign: number, scale: number): StreakMetrics {
    return {
      trades: this.trades,
      largest: roundMoney(sign * this.largest, scale),
      average: (sign * this.sum) / this.trades || 0,
      longestStreak: this.maxStreakLength,
      longestStreakMoney: roundMoney(sign * this.maxLengthStreakAmount, scale),
      largestStreakMoney: roundMoney(sign * this.maxStreakAmount, scale),
      largestStreak: this.maxAmountStreakLength,
      averageStreak: this.trades / this.streakCount || 0,
    };
  }
}

type TradeOutcome = Pick<
  Trade,
  'side' | 'openTime' | 'closeTime' | 'profit' | 'commission' | 'swap' | 'spread' | 'slippage' | 'openCommission'
>;

/** Takes trades one at a time and keeps none, so that a sweep allocates nothing for them. */
export class TradeStatistics {
  private readonly deposit: number;
  private readonly moneyScale: number;
  private readonly drawdown: DrawdownTracker;
  private readonly wins = new StreakTracker();
  private readonly losses = new StreakTracker();
  private lastTracker?: StreakTracker;
  private tradeCount = 0;
  private cumulativeProfit = 0;
  private commission = 0;
  private openCommission = 0;
  private swap = 0;
  private spread = 0;
  private slippage = 0;
  private longTrades = 0;
  private longWins = 0;
  private sumOfGrowth = 0;
  private sumOfGains = 0;
  private sumOfSquares = 0;
  private sumOfProducts = 0;
  private minHoldingSeconds = Infinity;
  private maxHoldingSeconds = 0;
  private totalHoldingSeconds = 0;

  constructor(deposit: number, moneyScale = 100) {
    this.moneyScale = moneyScale;
    this.deposit = deposit;
    this.drawdown = new DrawdownTracker(deposit);
  }

  add(trade: TradeOutcome): void {
    const previousBalance = this.deposit + this.cumulativeProfit;
    const net = trade.profit + trade.swap + trade.commission;
    const result = net - trade.openCommission;
    const isWin = result > -1e-9;
    const streaks = isWin ? this.wins : this.losses;
    streaks.add(Math.abs(result), streaks === this.lastTracker);
    this.lastTracker = streaks;
    if (trade.side === 'long') {
      this.longTrades++;
      if (isWin) this.longWins++;
    }
    this.tradeCount++;
    this.cumulativeProfit += net;
    this.commission += trade.commission;
    this.openCommission += trade.openCommission;
    this.swap += trade.swap;
    this.spread += trade.spread;
    this.slippage += trade.slippage;
    this.drawdown.update(previousBalance + trade.openCommission);
    this.drawdown.update(previousBalance + net);
    this.sumOfGrowth += net / previousBalance;
    this.sumOfGains += this.cumulativeProfit;
    this.sumOfSquares += this.cumulativeProfit * this.cumulativeProfit;
    this.sumOfProducts += this.cumulativeProfit * this.tradeCount;
    const holdingSeconds = toWeekdaySeconds(trade.closeTime) - toWeekdaySeconds(trade.openTime);
    if (holdingSeconds < this.minHoldingSeconds) this.minHoldingSeconds = holdingSeconds;
    if (holdingSeconds > this.maxHoldingSeconds) this.maxHoldingSeconds = holdingSeconds;
    this.totalHoldingSeconds += holdingSeconds;
  }

  getMetrics(): TradeMetrics {
    const { tradeCount, deposit, wins, losses, moneyScale: scale } = this;
    const totalCosts = this.spread + this.slippage + this.commission + this.swap;
    const netProfit = roundMoney(this.cumulativeProfit, scale);
    const grossProfit = roundMoney(wins.sum, scale);
    const grossLoss = roundMoney(this.openCommission - losses.sum, scale);
    const pairs = 2 * wins.trades * losses.trades;
    const streaks = wins.streakCount + losses.streakCount;
    return {
      deposit,
      netProfit,
      grossProfit,
      grossLoss,
      profitFactor: toFiniteOrNull(grossProfit / Math.abs(grossLoss)),
      expectedPayoff: toFiniteOrNull(netProfit / tradeCount),
      profitBeforeCosts: roundMoney(netProfit - totalCosts, scale),
      spread: roundMoney(this.spread, scale),
      slippage: roundMoney(this.slippage, scale),
      commission: roundMoney(this.commission, scale),
      swap: roundMoney(this.swap, scale),
      balanceDrawdown: this.drawdown.getDrawdowns(),
      trades: tradeCount,
      longTrades: this.longTrades,
      longWins: this.longWins,
      shortTrades: tradeCount - this.longTrades,
      shortWins: wins.trades - this.longWins,
      wins: wins.getMetrics(1, scale),
      losses: losses.getMetrics(-1, scale),
      zScore: toFiniteOrNull(
        (tradeCount * (streaks - 0.5) - pairs) / Math.sqrt((pairs * (pairs - tradeCount)) / (tradeCount - 1)),
      ),
      ahpr: toFiniteOrNull(1 + this.sumOfGrowth / tradeCount),
      ghpr: toFiniteOrNull(Math.exp(Math.log(1 + netProfit / deposit) / tradeCount)),
      ...this.fitBalanceLine(),
      holdingTime:
        tradeCount > 0
          ? {
              minimal: this.minHoldingSeconds,
              maximal: this.maxHoldingSeconds,
              average: this.totalHoldingSeconds / tradeCount,
            }
          : null,
    };
  }

  /** The least-squares line through the deposit and the balance after each trade. */
  private fitBalanceLine(): Pick<TradeMetrics, 'lrCorrelation' | 'lrStandardError'> {
    const { tradeCount } = this;
    const pointCount = tradeCount + 1;
    const sxx = (pointCount * (pointCount * pointCount - 1)) / 12;
    const sxy = this.sumOfProducts - (tradeCount / 2) * this.sumOfGains;
    const syy = this.sumOfSquares - (this.sumOfGains * this.sumOfGains) / pointCount;
    return {
      lrCorrelation: toFiniteOrNull(sxy / Math.sqrt(sxx * syy)),
      lrStandardError: toFiniteOrNull(Math.sqrt(Math.max(0, syy - (sxy * sxy) / sxx) / (tradeCount - 1))),
    };
  }
}

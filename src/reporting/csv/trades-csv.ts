import type { Trade } from '../../backtest/trade.ts';
import { formatTime } from '../../market/time.ts';

/** The columns of `barwire backtest --trades`, which are also the keys of each trade in `--json`. */
const CELL_GETTERS: Record<string, (trade: Trade) => string | number> = {
  side: (trade) => trade.side,
  lots: (trade) => trade.lots,
  openTime: (trade) => formatTime(trade.openTime),
  openPrice: (trade) => trade.openPrice,
  closeTime: (trade) => formatTime(trade.closeTime),
  closePrice: (trade) => trade.closePrice,
  stopLoss: (trade) => trade.stopLoss,
  takeProfit: (trade) => trade.takeProfit,
  reason: (trade) => trade.reason,
  profit: (trade) => trade.profit,
  commission: (trade) => trade.commission,
  swap: (trade) => trade.swap,
  regime: (trade) => trade.regime,
};

export const TRADE_COLUMNS = Object.keys(CELL_GETTERS);

export function serializeTradeRow(trade: Trade): (string | number)[] {
  return TRADE_COLUMNS.map((column) => CELL_GETTERS[column](trade));
}

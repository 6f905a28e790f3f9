import { expect, test } from 'vitest';
import { TradeLog } from '../../src/backtest/trade-log.ts';
import { createEmptyTrade, CLOSE_REASONS } from '../../src/backtest/trade.ts';

test('returns each kind of trade as it was added', () => {
  const trades = ['long', 'short'].flatMap((side) =>
    CLOSE_REASONS.flatMap((reason) =>
      [-1, 0, 99, 2 ** 31 - 1].flatMap((regime) =>
        [7, 8].map((endBar) => ({ ...createEmptyTrade(), side, reason, regime, openBar: 3, closeBar: 7, endBar })),
      ),
    ),
  );
  const repeatedTrades = Array(5).fill(trades).flat();
  const log = new TradeLog();
  for (const trade of repeatedTrades) log.add(trade);
  expect([...log]).toEqual(repeatedTrades);
});

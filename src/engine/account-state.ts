import type { JournalReader } from '../persistence/journal-reader.ts';
import { roundLots, type Deal } from '../portfolio/deal.ts';
import type { AccountSnapshot, Decision, RunRecord } from '../strategy/run-record.ts';

/** A run's position and balance as last reported by a bar, a ping or a deal. For display only: no signal reads it. */
export class AccountState {
  snapshot: AccountSnapshot = { position: 0, entryPrice: 0, balance: 0, equity: 0 };
  /** The part of the position whose deals have arrived. A deal may arrive after a report that includes it. */
  private filledLots = 0;

  static fromJournal(read: JournalReader, run: RunRecord, lastDecision: Decision | undefined): AccountState {
    const state = new AccountState();
    const snapshot = read.findSnapshot(run.id, lastDecision?.signal.barTime ?? 0);
    state.applyReport(snapshot ?? lastDecision?.account ?? {});
    if (snapshot) state.filledLots = snapshot.position;
    // Journal 1 has no snapshots.
    else for (const deal of read.listDeals(run.id, { from: lastDecision?.nextTime })) state.applyDeal(deal);
    return state;
  }

  /** Returns whether anything but the equity, which changes with every tick, has changed. */
  applyReport(report: Partial<AccountSnapshot>): boolean {
    const previous = this.snapshot;
    const { position = previous.position, balance = previous.balance, equity = previous.equity } = report;
    const isSameDirection = position * previous.position > 0;
    const { entryPrice = isSameDirection ? previous.entryPrice : 0, trading = previous.trading } = report;
    if (!isSameDirection) this.filledLots = 0;
    // The deals of a position that is reported twice have arrived, or never will: a later one changes it.
    else if (report.position === previous.position) this.filledLots = position;
    this.snapshot = { position, entryPrice: position === 0 ? 0 : entryPrice, balance, equity, trading };
    return position !== previous.position || balance !== previous.balance || trading !== previous.trading;
  }

  applyDeal({ ticket, entry, side, lots, price }: Deal): void {
    if (ticket === 0 || lots === 0) return;
    // Volumes below are in the direction of the position that the deal opens or closes.
    const direction = (side === 'buy') === (entry === 'in') ? 1 : -1;
    const openLots = Math.max(0, direction * this.snapshot.position);
    const previousFilled = Math.max(0, direction * this.filledLots);
    if (entry === 'out' && openLots === 0) return;
    const filled = Math.max(0, previousFilled + (entry === 'in' ? lots : -lots));
    if (entry === 'in') {
      const entryPrice = price + ((this.snapshot.entryPrice - price) * previousFilled) / filled;
      this.applyReport({ position: roundLots(direction * Math.max(openLots, filled)), entryPrice });
    } else {
      const remaining = previousFilled >= openLots ? Math.min(openLots, filled) : Math.max(0, openLots - lots);
      this.applyReport({ position: roundLots(direction * remaining) });
    }
    this.filledLots = roundLots(direction * filled);
  }
}

// Maintains the stop-loss and take-profit of every ticket at the broker.
#include <Barwire/Exit.mqh>

const int BW_MAX_STOP_ATTEMPTS = 3;

class CBwStops
{
private:
   CBwRetryPolicy m_restoreRetry;
   CBwRetryPolicy m_moveRetry;
   int m_missingCount;           // of tickets without a stop-loss, at the last check
   bool m_shouldAlign;           // the entry's levels were measured from the quote, and the fill may have slipped
   ulong m_lastAlignedTicket;
   double m_targetStop;
   bool m_wasEntryUnprotected;   // the last entry was sent without its levels
   bool m_canSetAfterEntry;

   bool IsWithinPoints(const int side, const double level, const long points) const
   {
      long distance = BwGetStopDistance(g_run.symbol, side, level);
      return level != 0.0 && distance <= points && -distance <= points;
   }

   bool IsFrozen(const BwTicket &position) const
   {
      long freezeLevel = SymbolInfoInteger(g_run.symbol, SYMBOL_TRADE_FREEZE_LEVEL);
      return freezeLevel > 0 && (IsWithinPoints(position.side, position.stopPrice, freezeLevel) ||
                                 IsWithinPoints(position.side, position.takePrice, freezeLevel));
   }

   bool IsSignalledSide(const int side) const { return side * g_exposure.GetSignalledLots() > 0.0; }

   // The levels of the last entry signal, measured from the fill; 0 for none.
   void GetEntryLevels(const BwTicket &position, double &stopPrice, double &takePrice) const
   {
      stopPrice = BwOffsetPrice(g_run.symbol, position.entryPrice, -position.side * g_store.Get("stopPoints"));
      takePrice = BwOffsetPrice(g_run.symbol, position.entryPrice, position.side * g_store.Get("takePoints"));
   }

   // Returns whether `position` lacks a stop-loss that it should have, and if so the levels to set.
   bool FindMissingStop(const BwTicket &position, double &stopPrice, double &takePrice) const
   {
      if(position.stopPrice != 0.0)
         return false;
      GetEntryLevels(position, stopPrice, takePrice);
      // The stored distances expire while the terminal is off, and another terminal never had them.
      if(stopPrice == 0.0 && !BwIsTester())
      {
         BwOwnership ownership;
         BwReplayPosition(position.positionId, 0, ownership);
         stopPrice = ownership.stopPrice;
         takePrice = ownership.takePrice;
      }
      if(stopPrice == 0.0)
         return false;
      double trailedStop = g_store.Get("stopMovedTo");
      if(trailedStop != 0.0 &&
         (IsSignalledSide(position.side) || BwIsValidStop(g_run.symbol, position.side, trailedStop)))
         stopPrice = trailedStop;
      if(position.takePrice != 0.0)
         takePrice = position.takePrice;
      return true;
   }

   // A merged position's stop would also apply to the foreign volume, so it is not set.
   void RestoreStop(const int index, const double stopPrice, const double takePrice)
   {
      bool isSettable = !g_position.hasForeignVolume &&
                        BwGetStopDistance(g_run.symbol, g_position.tickets[index].side, stopPrice) > 0;
      bool hasFailed = m_restoreRetry.GetFailureCount() >= BW_MAX_STOP_ATTEMPTS;
      if((!isSettable || hasFailed) && !BwIsUrgentCause(g_exit.GetPendingCause()))
      {
         BwAlert("The position in " + g_run.symbol + " has no stop-loss and none can be set, so it is being closed.");
         g_exit.RequestClose(BW_CAUSE_NO_STOP);
         m_canSetAfterEntry = m_canSetAfterEntry && !(hasFailed && m_wasEntryUnprotected);
      }
      else if(isSettable && m_restoreRetry.IsDue())
         g_orders.SetStops(index, stopPrice, takePrice, m_restoreRetry);
   }

   // Some servers drop the stops of a market order, and a user can delete one. Returns whether any was missing.
   bool RestoreMissingStops()
   {
      double stopPrice = 0.0;
      double takePrice = 0.0;
      int missingCount = 0;
      for(int i = 0; i < g_position.count; i++)
         if(FindMissingStop(g_position.tickets[i], stopPrice, takePrice))
            missingCount++;
      if(missingCount < m_missingCount)
         m_restoreRetry.Reset();
      m_missingCount = missingCount;
      for(int i = 0; missingCount > 0 && i < g_position.count; i++)
         if(FindMissingStop(g_position.tickets[i], stopPrice, takePrice))
            RestoreStop(i, stopPrice, takePrice);
      return missingCount > 0;
   }

   // One attempt suffices if the order carried its levels, because they are off only by the slippage.
   void AlignWithFill(const int index)
   {
      ulong ticket = g_position.tickets[index].ticket;
      if(ticket <= m_lastAlignedTicket || !IsSignalledSide(g_position.tickets[index].side) || !m_moveRetry.IsDue())
         return;
      double stopPrice = 0.0;
      double takePrice = 0.0;
      GetEntryLevels(g_position.tickets[index], stopPrice, takePrice);
      bool isTakeMissing = takePrice != 0.0 && g_position.tickets[index].takePrice == 0.0;
      if(BwToPoints(g_run.symbol, stopPrice - g_position.tickets[index].stopPrice) != 0 ||
         BwToPoints(g_run.symbol, takePrice - g_position.tickets[index].takePrice) != 0)
         g_orders.SetStops(index, stopPrice, takePrice, m_moveRetry);
      int failureCount = m_moveRetry.GetFailureCount();
      if(isTakeMissing && failureCount > 0 && failureCount < BW_MAX_STOP_ATTEMPTS)
         return;
      m_lastAlignedTicket = ticket;
      m_moveRetry.Reset();
   }

   // After a gap, m_targetStop can be inside the stops level or past the price. It is then dropped, as in a backtest.
   void TightenStops()
   {
      bool isNeeded = false;
      for(int i = 0; i < g_position.count; i++)
      {
         int side = g_position.tickets[i].side;
         double stopPrice = g_position.tickets[i].stopPrice;
         bool isTighter = stopPrice == 0.0 || BwToPoints(g_run.symbol, side * (m_targetStop - stopPrice)) > 0;
         if(!isTighter || !IsSignalledSide(side) || !BwIsValidStop(g_run.symbol, side, m_targetStop))
            continue;
         isNeeded = true;
         if(IsFrozen(g_position.tickets[i]) || !m_moveRetry.IsDue())
            continue;
         m_shouldAlign = false;
         g_store.Set("stopMovedTo", m_targetStop);
         g_orders.SetStops(i, m_targetStop, g_position.tickets[i].takePrice, m_moveRetry);
      }
      if(!isNeeded)
         m_targetStop = 0.0;
   }

   void ResetPositionState()
   {
      m_restoreRetry.Reset();
      m_moveRetry.Reset();
      m_missingCount = 0;
      m_shouldAlign = false;
      m_lastAlignedTicket = 0;
      m_targetStop = 0.0;
      m_wasEntryUnprotected = false;
   }

public:
   void Start()
   {
      ResetPositionState();
      m_canSetAfterEntry = true;
   }

   // False once an entry without levels had to be closed because they could not be set afterwards either.
   bool CanSetAfterEntry() const { return m_canSetAfterEntry; }

   void RecordEntry(const double stopPoints, const double takePoints, const bool isUnprotected)
   {
      ResetPositionState();
      m_shouldAlign = true;
      m_wasEntryUnprotected = isUnprotected;
      g_store.Set("stopPoints", stopPoints);
      g_store.Set("takePoints", takePoints);
      g_store.Set("stopMovedTo", 0.0);
   }

   // 0 for no move.
   void SetTargetStop(const double level)
   {
      m_targetStop = level == 0.0 ? 0.0 : BwRoundToTickSize(g_run.symbol, level);
      m_moveRetry.Reset();
   }

   void Process()
   {
      if(RestoreMissingStops() || g_position.hasForeignVolume || g_exit.GetPendingCause() != BW_NO_CAUSE)
         return;
      for(int i = 0; m_shouldAlign && i < g_position.count; i++)
         AlignWithFill(i);
      if(m_targetStop != 0.0)
         TightenStops();
   }
};

CBwStops g_stops;

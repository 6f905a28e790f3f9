// Tracks the volume that the engine has signalled and the orders that may still be filled, across restarts.
#include <Barwire/Account.mqh>
#include <Barwire/Clock.mqh>

// OrderSend states no time limit for an execution. A fill later than this is closed as excess volume.
const long BW_FILL_TIMEOUT_SECONDS = 900;

class CBwExposure
{
private:
   bool m_canAdopt;

   bool HasTimedOut(const string timeName) const
   {
      long elapsed = BwGetUtcSeconds() - g_store.GetInteger(timeName);
      return g_account.IsLoaded() && (elapsed >= BW_FILL_TIMEOUT_SECONDS || elapsed <= -BW_FILL_TIMEOUT_SECONDS);
   }

   // The last deal of the last entry, or 0.
   ulong FindEntryDeal() const { return BwSelectDealsSince(GetEntryTime()) ? BwFindOwnEntrySince(GetEntryTime()) : 0; }

   long CountExecutedOrders() const { return BwCountExecutedOrders((datetime)g_store.GetInteger("orderCountFrom")); }

   void UpdatePendingEntry()
   {
      if(!IsEntryPending())
         return;
      // The history also shows a fill that has been stopped out since.
      bool isFilled = g_position.IsOpen() || FindEntryDeal() != 0;
      if(!isFilled && !HasTimedOut("entrySentAt"))
         return;
      if(!isFilled)
         SetSignalledLots(0.0);
      g_store.SetInteger("entrySentAt", 0);
   }

   void UpdatePendingClose()
   {
      if(IsClosePending() && (CountExecutedOrders() >= g_store.GetInteger("orderCount") || HasTimedOut("closeSentAt")))
         g_store.SetInteger("closeSentAt", 0);
   }

   // A signal is used up once its position has been closed, by a stop too, so a later fill is excess volume. The
   // history decides, because the position list can lag behind it.
   void ExpireSignal()
   {
      if(GetSignalledLots() == 0.0 || g_position.IsOpen() || IsEntryPending() || !g_account.IsLoaded() || BwIsTester())
         return;
      ulong deal = FindEntryDeal();
      if(deal != 0)
      {
         BwOwnership ownership;
         BwReplayPosition(HistoryDealGetInteger(deal, DEAL_POSITION_ID), 0, ownership);
         if(ownership.entryCount == 0 || ownership.ownLots != 0.0 || ownership.endsWithRollover)
            return;
      }
      SetSignalledLots(0.0);
   }

   // A split multiplies the volume without changing the exposure.
   bool HasSplit() const
   {
      BwOwnership ownership;
      BwReplayPosition(g_position.tickets[0].positionId, 0, ownership);
      return ownership.hasSplit && g_position.netLots * GetSignalledLots() > 0.0;
   }

public:
   // Unless an order of this terminal may have been executed late, an existing position is not excess volume: an
   // earlier release, or another terminal, opened it.
   void Start() { m_canAdopt = g_store.GetInteger("lastOrderAt") == 0; }

   // Signed.
   double GetSignalledLots() const          { return g_store.Get("signalledLots"); }
   void SetSignalledLots(const double lots) { g_store.Set("signalledLots", lots); }

   bool IsEntryPending() const { return g_store.GetInteger("entrySentAt") != 0; }

   // On a netting account, a close that has not been executed yet would trade against whatever position exists then.
   bool IsClosePending() const { return g_store.GetInteger("closeSentAt") != 0; }
   bool IsOrderPending() const { return IsEntryPending() || IsClosePending(); }

   // The broker's time of the last entry that was not rejected, or 0.
   datetime GetEntryTime() const { return (datetime)g_store.GetInteger("entryTime"); }

   void RecordOrder()
   {
      m_canAdopt = false;
      g_store.SetInteger("lastOrderAt", BwGetUtcSeconds());
   }

   // Call before OrderSend, in case the terminal crashes during it.
   void RecordEntry(const double signedLots)
   {
      SetSignalledLots(signedLots);
      g_store.SetInteger("entryTime", (long)g_clock.GetTime());
      g_store.SetInteger("entrySentAt", BwGetUtcSeconds());
   }

   void RecordEntryRejection()
   {
      SetSignalledLots(0.0);
      g_store.SetInteger("entryTime", 0);
      g_store.SetInteger("entrySentAt", 0);
   }

   // Call before OrderSend. The close is pending until the history has a deal for every close that was sent.
   void RecordClose()
   {
      if(BwIsTester() || !BwIsNettingAccount())
         return;
      if(!IsClosePending())
      {
         g_store.SetInteger("orderCountFrom", (long)g_clock.GetTime());
         g_store.SetInteger("orderCount", CountExecutedOrders());
      }
      g_store.SetInteger("orderCount", g_store.GetInteger("orderCount") + 1);
      g_store.SetInteger("closeSentAt", BwGetUtcSeconds());
   }

   void RecordCloseRejection()
   {
      if(IsClosePending())
         g_store.SetInteger("orderCount", g_store.GetInteger("orderCount") - 1);
   }

   // The index of the first ticket that exceeds the signalled volume, or -1. `excessLots` receives its excess part.
   int FindExcess(double &excessLots) const
   {
      double remainingLots = GetSignalledLots();
      for(int i = 0; i < g_position.count; i++)
      {
         int side = g_position.tickets[i].side;
         excessLots = BwRoundLots(g_position.tickets[i].lots - MathMax(side * remainingLots, 0.0));
         if(excessLots > 0.0)
            return i;
         remainingLots -= side * g_position.tickets[i].lots;
      }
      return -1;
   }

   void Update()
   {
      UpdatePendingEntry();
      UpdatePendingClose();
      ExpireSignal();
      double excessLots = 0.0;
      if(g_position.IsOpen() && (m_canAdopt || (FindExcess(excessLots) >= 0 && HasSplit())))
      {
         SetSignalledLots(g_position.netLots);
         m_canAdopt = m_canAdopt && !g_account.IsLoaded();
      }
      if(HasTimedOut("lastOrderAt") && FindExcess(excessLots) < 0)
         g_store.SetInteger("lastOrderAt", 0);
   }
};

CBwExposure g_exposure;

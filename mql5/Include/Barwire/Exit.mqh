// Closes the position, or its excess volume. A close never expires: it survives restarts and is retried until done.
#include <Barwire/Orders.mqh>

// The values are stored in the terminal's global variables.
enum ENUM_BW_CAUSE
{
   BW_NO_CAUSE = 0,
   BW_CAUSE_SIGNAL = 1,
   BW_CAUSE_CLOSE_BY = 2,
   BW_CAUSE_CLOSE_REQUEST = 3,
   BW_CAUSE_DAILY_LOSS = 4,
   BW_CAUSE_EQUITY_FLOOR = 5,
   BW_CAUSE_NO_STOP = 6
};

string BwGetCauseName(const ENUM_BW_CAUSE cause)
{
   switch(cause)
   {
      case BW_CAUSE_CLOSE_BY:      return "close-by";
      case BW_CAUSE_CLOSE_REQUEST: return "close-request";
      case BW_CAUSE_DAILY_LOSS:    return "guard-daily-loss";
      case BW_CAUSE_EQUITY_FLOOR:  return "guard-equity-floor";
      case BW_CAUSE_NO_STOP:       return "no-stop";
      default:                     break;
   }
   return "signal";
}

// Whether a delay of the close can lose more than the user has allowed.
bool BwIsUrgentCause(const ENUM_BW_CAUSE cause)
{
   return cause == BW_CAUSE_DAILY_LOSS || cause == BW_CAUSE_EQUITY_FLOOR || cause == BW_CAUSE_NO_STOP;
}

class CBwExit
{
private:
   CBwRetryPolicy m_retry;
   CBwAlertLatch m_excessAlert;

   // A second execution would reduce the foreign volume. Only an urgent cause justifies that risk.
   bool MustAwaitLastClose() const
   {
      return g_position.hasForeignVolume && g_exposure.IsClosePending() && !BwIsUrgentCause(GetPendingCause());
   }

   bool CanClose(const int index) const
   {
      if(MustAwaitLastClose())
         return false;
      return m_retry.IsDue() && !g_orders.IsUnsettled() && !g_orders.HasWorkingOrder(-g_position.tickets[index].side);
   }

   // Excess volume comes from an entry that was filled very late, or from a close that was executed twice.
   void CloseExcessVolume()
   {
      double excessLots = 0.0;
      for(int index = g_exposure.FindExcess(excessLots); index >= 0; index = g_exposure.FindExcess(excessLots))
      {
         string text = "Closing " + BwFormatDecimal(excessLots) + " lots of excess volume in " + g_run.symbol +
                       ": the position is " + BwFormatDecimal(g_position.netLots) + " lots, and " +
                       BwFormatDecimal(g_exposure.GetSignalledLots()) + " were signalled.";
         if(m_excessAlert.Raise("excess-volume", text))
         {
            BwSendNotification(text);
            m_retry.Reset();
         }
         if(!CanClose(index))
            return;
         g_orders.ClosePosition(index, excessLots, "excess-volume", m_retry);
      }
      m_excessAlert.Clear();
   }

public:
   void Start()
   {
      m_retry.Reset();
      m_excessAlert.Clear();
   }

   ENUM_BW_CAUSE GetPendingCause() const { return (ENUM_BW_CAUSE)g_store.GetInteger("closeCause"); }
   void ClearRequest()                   { g_store.SetInteger("closeCause", (long)BW_NO_CAUSE); }

   // 0 for never.
   datetime GetCloseBy() const          { return (datetime)g_store.GetInteger("closeBy"); }
   void SetCloseBy(const datetime time) { g_store.SetInteger("closeBy", (long)time); }

   // Also applies to an entry that has not been filled yet. The first cause stays, unless `cause` is more urgent.
   void RequestClose(const ENUM_BW_CAUSE cause)
   {
      ENUM_BW_CAUSE pendingCause = GetPendingCause();
      if((!g_position.IsOpen() && !g_exposure.IsEntryPending()) ||
         (pendingCause != BW_NO_CAUSE && (BwIsUrgentCause(pendingCause) || !BwIsUrgentCause(cause))))
         return;
      g_store.SetInteger("closeCause", (long)cause);
      g_exposure.SetSignalledLots(0.0);
      m_retry.Reset();
   }

   void Process()
   {
      if(g_position.IsOpen() && GetCloseBy() > 0 && g_clock.GetTime() >= GetCloseBy())
         RequestClose(BW_CAUSE_CLOSE_BY);
      ENUM_BW_CAUSE cause = GetPendingCause();
      if(cause == BW_NO_CAUSE)
      {
         CloseExcessVolume();
         return;
      }
      while(g_position.IsOpen() && CanClose(0))
         g_orders.ClosePosition(0, g_position.tickets[0].lots, BwGetCauseName(cause), m_retry);
      if(g_position.IsOpen() || !g_account.IsLoaded() || g_exposure.IsEntryPending())
         return;
      g_exposure.SetSignalledLots(0.0);
      ClearRequest();
   }
};

CBwExit g_exit;

// The event handlers of the expert advisor, shared by both builds. The .mq5 file includes a socket class first.
#include <Barwire/ChartLock.mqh>
#include <Barwire/EngineClient.mqh>

// The "Custom max" result of a tester pass that lost its engine.
const double BW_INCOMPLETE_PASS_SCORE = -1000000000000.0;
const long BW_RENEW_INTERVAL_SECONDS = 3600;

class CBwExpert
{
private:
   CBwEngineClient m_engine;
   CBwChartLock m_lock;
   CBwAlertLatch m_lockAlert;
   string m_account;   // for which the EA was started; "" until the terminal has logged in
   string m_symbol;
   bool m_isChartChanging;
   bool m_isActive;    // this chart manages the position
   int m_timerSeconds;
   long m_renewTime;

   // A terminal that is starting runs its EAs before it knows the account or the symbol.
   bool Start()
   {
      if(!BwIsTester() &&
         (AccountInfoInteger(ACCOUNT_LOGIN) == 0 || SymbolInfoDouble(m_symbol, SYMBOL_TRADE_TICK_SIZE) <= 0.0))
      {
         Comment("Barwire: waiting for the terminal to log in and load " + m_symbol + ".");
         return false;
      }
      m_account = BwGetAccountName();
      g_store.Start(BwGetRunKey(m_symbol, g_run.magic));
      g_settings.ResolveTimeframe();
      m_lock.Start();
      m_isActive = false;
      g_clock.Start();
      g_trader.Start();
      g_display.Clear();
      m_engine.Start();
      return true;
   }

   bool EnsureStarted() { return (m_account != "" && (BwIsTester() || m_account == BwGetAccountName())) || Start(); }

   void SetTimer(const int seconds)
   {
      if(seconds == m_timerSeconds)
         return;
      EventKillTimer();
      m_timerSeconds = seconds > 0 && EventSetTimer(seconds) ? seconds : 0;
   }

   // The tester fires a timer throughout simulated time, so there it runs only while an order waits for the clock.
   int GetTimerInterval() const
   {
      if(!BwIsTester())
         return 1;
      bool isClosePending = g_position.IsOpen() && (g_exit.GetPendingCause() != BW_NO_CAUSE || g_exit.GetCloseBy() > 0);
      return g_entry.IsWaiting() || isClosePending ? 60 : 0;
   }

   void UpdateTerminalState()
   {
      if(g_clock.Update())
         g_deals.RequestScan();
      g_account.Update();
   }

   // While another terminal holds the run, the position is that terminal's to manage.
   void ProcessTrading(const bool isConfirmed)
   {
      UpdateTerminalState();
      bool wasActive = m_isActive;
      m_isActive = !m_engine.IsRunInUse();
      if(m_engine.IsHeldElsewhere())
         g_settings.SetHasPosition(false);
      if(!m_isActive)
         return;
      if(!wasActive)
         g_trader.Activate();
      g_trader.Process(isConfirmed);
      if(BwIsTester())
         return;
      bool hasPosition = g_position.IsOpen() || g_orders.HasOrderInFlight();
      if(hasPosition || g_account.IsLoaded())
         g_settings.SetHasPosition(hasPosition);
   }

   // Continues until there is nothing to send, or a reply is delayed.
   void ExchangeMessages()
   {
      bool isConfirmed = false;
      while(!IsStopped() && m_engine.ExchangeMessage(isConfirmed))
         ProcessTrading(isConfirmed);
   }

   void WaitForLock()
   {
      m_isActive = false;
      m_engine.SendBye(true);
      UpdateTerminalState();
      g_position.Refresh();
      g_settings.SetHasPosition(false);
      string text = "Another chart of this terminal runs " + m_symbol + " with magic number " +
                    IntegerToString(g_run.magic) +
                    " (in-use). This chart waits, and takes over when that one is removed.";
      m_lockAlert.Update(text);
      g_display.ShowStatus(text);
   }

   void ApplyNewMagic()
   {
      m_engine.SendBye(false);
      g_settings.Load(m_symbol);
      m_account = "";
   }

   // A change of the chart's timeframe or symbol does not change the run.
   void ResumeAfterChartChange()
   {
      if(m_account != "")
         m_engine.Restart();
      if(Symbol() == m_symbol)
         return;
      BwAlert("This chart runs " + m_symbol + " and goes back to it. For " + Symbol() +
              ", attach the EA to another chart.");
      ChartSetSymbolPeriod(0, m_symbol, Period());
   }

public:
   CBwExpert() { m_isChartChanging = false; }

   // Globals survive a change of inputs or chart, so the state is reset here and not in constructors.
   int Initialise()
   {
      m_timerSeconds = 0;
      m_renewTime = 0;
      // A tester agent runs many passes, and none may inherit another's breach or pending close.
      if(BwIsTester())
         GlobalVariablesDeleteAll(BW_STORE_PREFIX);
      if(m_isChartChanging)
         ResumeAfterChartChange();
      else
      {
         m_account = "";
         m_symbol = Symbol();
         if(!g_settings.Load(m_symbol))
            return INIT_PARAMETERS_INCORRECT;
      }
      m_isChartChanging = false;
      if(BwIsTester())
         return Start() ? m_engine.StartPass() : INIT_FAILED;
      SetTimer(1);
      return INIT_SUCCEEDED;
   }

   void ProcessEvent()
   {
      if(!EnsureStarted() || m_engine.IsPassIncomplete())
         return;
      if(BwGetUtcSeconds() >= m_renewTime && !BwIsTester())
      {
         BwRenewGlobalVariables();
         m_renewTime = BwGetUtcSeconds() + BW_RENEW_INTERVAL_SECONDS;
      }
      if(m_lock.TryAcquire())
      {
         m_lockAlert.Clear();
         ProcessTrading(BwIsTester());
         ExchangeMessages();
         m_engine.ReportState();
         SetTimer(GetTimerInterval());
         if(BwHasChart())
            g_display.ShowStatus(m_engine.FormatStatus());
      }
      else
         WaitForLock();
      if(!m_engine.IsWaiting() &&
         (g_settings.IsMagicChangeDue() || (g_account.IsLoaded() && g_settings.AdoptLegacyPosition())))
         ApplyNewMagic();
   }

   double FinishPass()
   {
      m_engine.FinishPass();
      return m_engine.IsPassIncomplete() ? BW_INCOMPLETE_PASS_SCORE : TesterStatistics(STAT_PROFIT);
   }

   void Deinitialise(const int reason)
   {
      EventKillTimer();
      m_isChartChanging = reason == REASON_CHARTCHANGE;
      bool isRemoved = reason == REASON_REMOVE || reason == REASON_CHARTCLOSE;
      if(isRemoved || reason == REASON_TEMPLATE || reason == REASON_INITFAILED)
      {
         if(g_settings.HasPosition())
            BwAlert("The EA was removed, so its position in " + m_symbol + " is unmanaged. Close it manually, or " +
                    "attach the EA again with magic number " + IntegerToString(g_run.magic) + ".");
         g_settings.OnRemove();
      }
      if(m_account == "")
         return;
      if(m_isChartChanging)
      {
         m_engine.Disconnect();
         return;
      }
      // A terminal that shuts down is expected to return, so that the engine's monitors notice if it does not.
      m_engine.SendBye(!isRemoved);
      m_lock.Release();
      if(!BwIsTester())
         g_display.Clear();
   }
};

CBwExpert g_expert;

int OnInit()                    { return g_expert.Initialise(); }
void OnDeinit(const int reason) { g_expert.Deinitialise(reason); }
void OnTick()                   { g_expert.ProcessEvent(); }
void OnTimer()                  { g_expert.ProcessEvent(); }
double OnTester()               { return g_expert.FinishPass(); }

void OnTrade()
{
   g_deals.RequestScan();
   if(!BwIsTester())
      g_expert.ProcessEvent();
}

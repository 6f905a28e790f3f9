// The inputs in effect. While a position is open, an invalid input or a new magic number must not abandon it, so the
// last valid values are stored for each chart.
#include <Barwire/Inputs.mqh>
#include <Barwire/PersistentStore.mqh>

// The terminal saves this object with the chart, and so restores it only together with the EA.
const string BW_ATTACH_MARKER_NAME = "BarwireAttached";

BwRun g_run;

string BwGetRunKey(const string symbol, const long magic)
{
   return BwGetAccountName() + "|" + symbol + "|" + IntegerToString(magic);
}

void BwSendNotification(const string text)
{
   if(InpNotify && !BwIsTester() && !SendNotification(StringSubstr("Barwire " + g_run.symbol + ": " + text, 0, 255)))
      BwLog("A push notification failed. Set your MetaQuotes ID in Tools > Options > Notifications.");
}

class CBwSettings
{
private:
   CBwPersistentStore m_chartStore;
   string m_blockCode;
   string m_blockMessage;
   bool m_isNewChart;   // no inputs were stored for this chart when the EA was loaded

   // Stores and returns `inputValue` if `isAccepted`, and otherwise returns the stored value.
   double ResolveInput(const string name, const double inputValue, const bool isAccepted)
   {
      if(!isAccepted)
         return m_chartStore.Get(name);
      m_chartStore.Set(name, inputValue);
      return inputValue;
   }

   void BlockEntries(const string code, const string message)
   {
      m_blockCode = code;
      m_blockMessage = message;
      BwAlert(message);
   }

public:
   int deviation;
   double dailyLoss;
   int dayResetHour;
   double equityFloor;

   CBwSettings() { g_run.host = "127.0.0.1"; }

   // Returns false if an input is invalid and there is no position to manage.
   bool Load(const string symbol)
   {
      m_chartStore.Start("chart|" + IntegerToString(ChartID()) + "|" + symbol);
      m_isNewChart = m_chartStore.Get("magic") == 0.0;
      m_blockCode = "";
      m_blockMessage = "";
      string error = BwValidateInputs();
      bool isValid = error == "";
      if(!isValid && !HasPosition())
      {
         BwAlert(error);
         return false;
      }
      deviation = (int)ResolveInput("deviation", InpDeviation, isValid);
      dailyLoss = ResolveInput("dailyLoss", InpDailyLoss, isValid);
      dayResetHour = (int)ResolveInput("dayResetHour", InpDayResetHour, isValid);
      equityFloor = ResolveInput("equityFloor", InpEquityFloor, isValid);
      if(BwIsValidHost(InpHost))
         g_run.host = InpHost;
      g_run.port = (int)ResolveInput("port", InpPort, isValid);
      g_run.timeoutSeconds = (int)ResolveInput("timeout", InpTimeout, isValid);
      g_run.magic = (long)ResolveInput("magic", (double)InpMagic, !HasPosition());
      g_run.symbol = symbol;
      g_run.strategy = InpStrategy;
      g_run.overrides = BwFormatOverrides();
      g_run.limitFields = (isValid ? BwFormatNumberField("maxLots", InpMaxLots) : "") +
                          BwFormatNumberField("guardDailyLoss", dailyLoss) +
                          BwFormatNumberField("guardEquityFloor", equityFloor) +
                          BwFormatIntegerField("guardDayResetHour", dayResetHour);
      if(!isValid)
         BlockEntries("invalid-input", error + " The EA manages its " + symbol +
                      " position with the last valid inputs, and opens nothing until they are corrected (F7).");
      else if(g_run.magic != InpMagic)
         BlockEntries("magic-changed", "The EA keeps magic number " + IntegerToString(g_run.magic) + " until its " +
                      symbol + " position is closed, and opens nothing meanwhile. Magic number " +
                      IntegerToString(InpMagic) + " applies from then on.");
      return true;
   }

   // With PERIOD_CURRENT, the timeframe on which the EA was attached, whatever the chart shows now. Call after
   // g_store.Start: release 0.1.0 stored it there, for all charts.
   void ResolveTimeframe()
   {
      bool isRestored = BwIsTester() || ObjectFind(0, BW_ATTACH_MARKER_NAME) >= 0;
      if(!isRestored)
         ObjectCreate(0, BW_ATTACH_MARKER_NAME, OBJ_TEXT, 0, 0, 0.0);
      long timeframe = isRestored ? m_chartStore.GetInteger("timeframe") : 0;
      if(timeframe == 0)
         timeframe = g_store.GetInteger("timeframe");
      if(timeframe == 0)
         timeframe = (long)Period();
      g_store.SetInteger("timeframe", 0);
      m_chartStore.SetInteger("timeframe", InpTimeframe == PERIOD_CURRENT ? timeframe : 0);
      g_run.timeframe = InpTimeframe == PERIOD_CURRENT ? (ENUM_TIMEFRAMES)timeframe : InpTimeframe;
   }

   // The `blocked` value for the engine, or "" when the inputs allow entries.
   string GetBlockCode() const    { return m_blockCode; }
   string GetBlockMessage() const { return m_blockMessage; }

   bool HasPosition() const                    { return m_chartStore.GetInteger("hasPosition") != 0; }
   void SetHasPosition(const bool hasPosition) { m_chartStore.SetInteger("hasPosition", hasPosition ? 1 : 0); }

   bool IsMagicChangeDue() const { return m_blockCode == "magic-changed" && !HasPosition(); }

   // Release 0.1.0 stored no magic number for a chart. Its `timeframe` variable marks a run of this terminal that was
   // neither removed nor taken over by an upgraded chart. Returns whether the next Load takes over such a position.
   bool AdoptLegacyPosition()
   {
      if(!m_isNewChart || HasPosition() || BwIsTester())
         return false;
      for(int i = 0; i < PositionsTotal(); i++)
      {
         if(PositionGetTicket(i) == 0 || PositionGetString(POSITION_SYMBOL) != g_run.symbol)
            continue;
         long magic = PositionGetInteger(POSITION_MAGIC);
         CBwPersistentStore runStore;
         runStore.Start(BwGetRunKey(g_run.symbol, magic));
         if(runStore.GetInteger("timeframe") == 0)
            continue;
         m_chartStore.SetInteger("magic", magic);
         SetHasPosition(true);
         return true;
      }
      return false;
   }

   // An EA that is attached to this chart again takes the chart's timeframe, but still finds an open position.
   void OnRemove()
   {
      ObjectsDeleteAll(0, BW_ATTACH_MARKER_NAME);
      if(HasPosition())
         m_chartStore.SetInteger("timeframe", 0);
      else
         m_chartStore.Clear();
   }
};

CBwSettings g_settings;

// Terminal state queries, logging and alerts.

bool BwIsTester()    { return MQLInfoInteger(MQL_TESTER) != 0; }
bool BwHasChart()    { return !BwIsTester() || MQLInfoInteger(MQL_VISUAL_MODE) != 0; }
bool BwIsConnected() { return BwIsTester() || TerminalInfoInteger(TERMINAL_CONNECTED) != 0; }

// For measuring delays: unaffected by the broker's daylight saving time, and simulated in the tester.
long BwGetUtcSeconds() { return (long)TimeGMT(); }

// From a `delay` of 0, returns 1, 3, 7 and so on, up to `maxDelay`.
long BwComputeBackoff(const long delay, const long maxDelay)
{
   return delay * 2 + 1 < maxDelay ? delay * 2 + 1 : maxDelay;
}

string BwGetAccountName()
{
   return AccountInfoString(ACCOUNT_SERVER) + ":" + IntegerToString(AccountInfoInteger(ACCOUNT_LOGIN));
}

bool BwIsNettingAccount()
{
   return (ENUM_ACCOUNT_MARGIN_MODE)AccountInfoInteger(ACCOUNT_MARGIN_MODE) != ACCOUNT_MARGIN_MODE_RETAIL_HEDGING;
}

string BwGetTimeframeName(const ENUM_TIMEFRAMES timeframe)
{
   return StringSubstr(EnumToString(timeframe), StringLen("PERIOD_"));
}

int BwGetDigits(const string symbol) { return (int)SymbolInfoInteger(symbol, SYMBOL_DIGITS); }

void BwLog(const string text) { Print("Barwire: " + text); }

// The tester shows no alerts.
void BwAlert(const string text)
{
   if(BwIsTester())
      BwLog(text);
   else
      Alert("Barwire: " + text);
}

// Alerts once for a condition that lasts, and again only after it has changed or cleared.
class CBwAlertLatch
{
private:
   string m_key;

public:
   CBwAlertLatch() { m_key = ""; }

   // Returns whether `key` is new, and so `text` was shown.
   bool Raise(const string key, const string text)
   {
      if(key == m_key)
         return false;
      m_key = key;
      BwAlert(text);
      return true;
   }

   // Raises `text`, or clears the latch if it is "".
   void Update(const string text)
   {
      if(text == "")
         m_key = "";
      else
         Raise(text, text);
   }

   // Returns whether the latch was set.
   bool Clear()
   {
      bool wasSet = m_key != "";
      m_key = "";
      return wasSet;
   }
};

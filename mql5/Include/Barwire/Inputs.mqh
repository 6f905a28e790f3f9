// The EA's inputs and their validation. The comment after an input is its label in the terminal.
#include <Barwire/Requests.mqh>

input group "Trading"
input bool InpTrade = false;              // Place orders (the tester always does)
input double InpMaxLots = 1.0;            // Maximum lot size
input long InpMagic = 20270101;           // Magic number
input int InpDeviation = 30;              // Slippage allowed, in points
input datetime InpTradeFrom = 0;          // Trade from, broker time (1970.01.01: at once)

input group "Strategy"
input string InpStrategy = "default";     // Strategy name
input ENUM_TIMEFRAMES InpTimeframe = PERIOD_CURRENT; // Timeframe (current: the chart's when attached)
input double InpThresholdOpen = -1.0;     // Open threshold (-1: the strategy's)
input double InpThresholdClose = -1.0;    // Close threshold (-1: the strategy's)
input int InpTakeProfit = -1;             // Take-profit, points (-1: the strategy's, 0: none)
input int InpStopLoss = -1;               // Stop-loss, points (-1: the strategy's, 0: none)
input string InpOverrides = "";           // Other settings, such as seed=7;sizing.lots=0.1

input group "Settings for the optimiser to sweep"
input string InpPath1 = "";               // Setting 1, such as models.som.weight
input double InpValue1 = 0.0;             // Value 1
input string InpPath2 = "";               // Setting 2
input double InpValue2 = 0.0;             // Value 2
input string InpPath3 = "";               // Setting 3
input double InpValue3 = 0.0;             // Value 3
input string InpPath4 = "";               // Setting 4
input double InpValue4 = 0.0;             // Value 4

input group "Equity guard"
input double InpDailyLoss = 0.0;          // Daily loss limit, in money (0: off)
input int InpDayResetHour = 0;            // Hour at which the day starts, broker time
input double InpEquityFloor = 0.0;        // Equity stop, in money (0: off)

input group "Engine"
input string InpHost = "127.0.0.1";       // Engine's address
input int InpPort = 5555;                 // Engine's port
input int InpTimeout = 30;                // Reply timeout, in seconds

input group "Display"
input bool InpShowRegimes = true;         // Mark bars with their regime
input bool InpNotify = false;             // Send push notifications

bool BwIsValidHost(const string host) { return StringLen(host) > 0 && StringFind(host, ":") < 0; }

// Returns the error message for the first invalid input, or "".
string BwValidateInputs()
{
   if(InpMagic < 1 || InpMagic > BW_MAX_JSON_INTEGER)
      return "The magic number must be from 1 to " + IntegerToString(BW_MAX_JSON_INTEGER) + ": 0 marks manual trades.";
   if(InpMaxLots <= 0.0)
      return "The maximum lot size must be above 0.";
   if(InpDeviation < 0)
      return "The slippage allowed must be 0 points or more.";
   if(InpDailyLoss < 0.0 || InpEquityFloor < 0.0)
      return "The daily loss limit and the equity stop must be positive amounts of money, or 0 for off.";
   if(InpDayResetHour < 0 || InpDayResetHour > 23)
      return "The hour at which the day starts must be from 0 to 23.";
   if(!BwIsValidHost(InpHost))
      return "The engine's address must be a bare host such as 127.0.0.1, without tcp:// or a port.";
   if(InpPort < 1 || InpPort > 65535)
      return "The engine's port must be from 1 to 65535.";
   if(InpTimeout < 1)
      return "The reply timeout must be 1 second or more.";
   return "";
}

string BwFormatNumberOverride(const string path, const double value)
{
   return StringLen(path) == 0 ? "" : ";" + path + "=" + BwFormatDecimal(value);
}

string BwFormatThresholdOverride(const string path, const double value)
{
   return value < 0.0 ? "" : BwFormatNumberOverride(path, value);
}

string BwFormatDistanceOverride(const string path, const int points)
{
   if(points == 0)
      return ";" + path + "=none";
   return points < 0 ? "" : BwFormatNumberOverride(path + ".points", points);
}

// A later override takes precedence, so the inputs that the optimiser sweeps follow InpOverrides.
string BwFormatOverrides()
{
   string overrides = (StringLen(InpOverrides) == 0 ? "" : ";" + InpOverrides) +
                      BwFormatThresholdOverride("thresholdOpen", InpThresholdOpen) +
                      BwFormatThresholdOverride("thresholdClose", InpThresholdClose) +
                      BwFormatDistanceOverride("takeProfit", InpTakeProfit) +
                      BwFormatDistanceOverride("stopLoss", InpStopLoss) + BwFormatNumberOverride(InpPath1, InpValue1) +
                      BwFormatNumberOverride(InpPath2, InpValue2) + BwFormatNumberOverride(InpPath3, InpValue3) +
                      BwFormatNumberOverride(InpPath4, InpValue4);
   return overrides == "" ? "" : StringSubstr(overrides, 1);
}

bool BwIsTradingEnabled() { return InpTrade || BwIsTester(); }

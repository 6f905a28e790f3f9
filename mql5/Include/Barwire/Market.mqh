// A symbol's quotes, tick size, volumes and trading sessions.
#include <Barwire/Terminal.mqh>

const long BW_SECONDS_PER_DAY = 86400;

// A side is 1 for long and -1 for short.
double BwGetOpenPrice(const string symbol, const int side)
{
   return SymbolInfoDouble(symbol, side > 0 ? SYMBOL_ASK : SYMBOL_BID);
}

double BwGetClosePrice(const string symbol, const int side) { return BwGetOpenPrice(symbol, -side); }

// `difference` in points, rounded to an integer.
long BwToPoints(const string symbol, const double difference)
{
   double point = SymbolInfoDouble(symbol, SYMBOL_POINT);
   return point > 0.0 ? (long)MathRound(difference / point) : 0;
}

// 0 for an exchange symbol whose quotes are crossed or one-sided.
long BwGetSpread(const string symbol)
{
   long spread = BwToPoints(symbol, SymbolInfoDouble(symbol, SYMBOL_ASK) - SymbolInfoDouble(symbol, SYMBOL_BID));
   return spread > 0 ? spread : 0;
}

double BwRoundToTickSize(const string symbol, const double price)
{
   double tickSize = SymbolInfoDouble(symbol, SYMBOL_TRADE_TICK_SIZE);
   return NormalizeDouble(tickSize > 0.0 ? MathRound(price / tickSize) * tickSize : price, BwGetDigits(symbol));
}

// `price` plus `points`, rounded to the tick size. Returns 0, meaning no level, if `points` is 0.
double BwOffsetPrice(const string symbol, const double price, const double points)
{
   return points == 0.0 ? 0.0 : BwRoundToTickSize(symbol, price + points * SymbolInfoDouble(symbol, SYMBOL_POINT));
}

// The points that the price can move against a position on `side` before it reaches `level`.
long BwGetStopDistance(const string symbol, const int side, const double level)
{
   return BwToPoints(symbol, side * (BwGetClosePrice(symbol, side) - level));
}

// The broker's stops level is measured from the closing price.
bool BwIsValidStop(const string symbol, const int side, const double level)
{
   long distance = BwGetStopDistance(symbol, side, level);
   return distance > 0 && distance >= SymbolInfoInteger(symbol, SYMBOL_TRADE_STOPS_LEVEL);
}

// Removes the rounding error of a sum of volumes.
double BwRoundLots(const double lots) { return NormalizeDouble(lots, 8); }

// Rounded down to the volume step, or 0 when that is under the minimum.
double BwNormalizeVolume(const string symbol, const double requestedLots)
{
   double step = SymbolInfoDouble(symbol, SYMBOL_VOLUME_STEP);
   if(step <= 0.0)
      return 0.0;
   double cappedLots = MathMin(requestedLots, SymbolInfoDouble(symbol, SYMBOL_VOLUME_MAX));
   double lots = BwRoundLots(MathFloor(cappedLots / step + 0.0000001) * step);
   return lots < SymbolInfoDouble(symbol, SYMBOL_VOLUME_MIN) - step / 2.0 ? 0.0 : lots;
}

// The loss of one lot over one tick in the account currency, according to OrderCalcProfit, or 0 if that fails.
// The result is rounded to cents, so it is measured over many ticks, ending at the current bid for its exchange rate.
double BwCalculateTickValue(const string symbol)
{
   const double tickCount = 1000.0;
   double lots = BwNormalizeVolume(symbol, MathMax(1.0, SymbolInfoDouble(symbol, SYMBOL_VOLUME_MIN)));
   double bid = SymbolInfoDouble(symbol, SYMBOL_BID);
   double openPrice = bid + tickCount * SymbolInfoDouble(symbol, SYMBOL_TRADE_TICK_SIZE);
   double profit = 0.0;
   if(lots <= 0.0 || !OrderCalcProfit(ORDER_TYPE_BUY, symbol, lots, openPrice, bid, profit))
      return 0.0;
   return MathMax(-profit / tickCount / lots, 0.0);
}

// `time` if a trading session is open then, and otherwise the start of the next. Quotes often begin earlier.
datetime BwGetNextTradableTime(const string symbol, const datetime time)
{
   for(long day = (long)time / BW_SECONDS_PER_DAY; day <= (long)time / BW_SECONDS_PER_DAY + 7; day++)
   {
      // 1 January 1970 was a Thursday.
      ENUM_DAY_OF_WEEK weekday = (ENUM_DAY_OF_WEEK)((day + 4) % 7);
      datetime sessionStart = 0;
      datetime sessionEnd = 0;
      for(uint session = 0; SymbolInfoSessionTrade(symbol, weekday, session, sessionStart, sessionEnd); session++)
      {
         long start = day * BW_SECONDS_PER_DAY + (long)sessionStart;
         if((long)time < day * BW_SECONDS_PER_DAY + (long)sessionEnd)
            return start > (long)time ? (datetime)start : time;
      }
   }
   return time;
}

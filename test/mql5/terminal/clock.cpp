// The computer's and the broker's clocks. In the tester, waiting takes no simulated time.
#include <chrono>

#include "terminal.h"

namespace mql {

static int64 utcMs = 0;
static int64 uptimeMs = 1000000;
static int64 serverOffset = 3 * 3600;

datetime getServerTime() { return utcMs / 1000 + serverOffset; }
void shiftServerClock(int64 seconds) { serverOffset += seconds; }

void setServerTime(datetime time) {
  int64 step = std::max((time - serverOffset) * 1000 - utcMs, 0ll);
  utcMs += step;
  if (!settings.tester) uptimeMs += step;
}

void advanceUptime(int64 milliseconds) {
  uptimeMs += milliseconds;
  if (!settings.tester) utcMs += milliseconds;
}

void Sleep(int milliseconds) {
  if (settings.tester) fail("Sleep in the tester, where it plays ticks instead of waiting");
  advanceUptime(milliseconds);
}

ulong GetTickCount64() {
#ifdef _WIN32
  // There the real ws2_32.dll does the waiting.
  return (ulong)(std::chrono::steady_clock::now().time_since_epoch() / std::chrono::milliseconds(1));
#else
  return (ulong)uptimeMs;
#endif
}

ulong GetMicrosecondCount() {
  return (ulong)(std::chrono::steady_clock::now().time_since_epoch() / std::chrono::microseconds(1));
}

datetime TimeCurrent() { return market.quoteTime; }
datetime TimeTradeServer() { return getServerTime(); }
datetime TimeGMT() { return settings.tester ? getServerTime() : utcMs / 1000; }

int PeriodSeconds(ENUM_TIMEFRAMES period) {
  if (period == PERIOD_CURRENT) return PeriodSeconds(Period());
  return period == PERIOD_MN1 ? 30 * DAY : (period & 0xFF) * (period < PERIOD_H1 ? 60 : 3600);
}

}  // namespace mql

// Exponential backoff for one trade operation, so that repeated rejections do not flood the broker with requests.
#include <Barwire/Clock.mqh>
#include <Barwire/Retcodes.mqh>

const int BW_MAX_IMMEDIATE_ATTEMPTS = 3;
const long BW_MAX_RETRY_DELAY_SECONDS = 30;
const long BW_HOLIDAY_RETRY_DELAY_SECONDS = 600;

class CBwRetryPolicy
{
private:
   int m_failureCount;
   uint m_retcode;
   long m_delaySeconds;
   long m_failureTime;
   long m_quoteTime;
   long m_secondsUntilOpen;

public:
   void Reset()
   {
      m_failureCount = 0;
      m_retcode = 0;
      m_delaySeconds = 0;
   }

   int GetFailureCount() const { return m_failureCount; }
   uint GetRetcode() const     { return m_retcode; }

   // Returns whether `retcode` differs from the previous one, and so should be reported.
   bool RecordFailure(const uint retcode)
   {
      bool isNewRetcode = m_failureCount == 0 || retcode != m_retcode;
      m_failureCount++;
      m_retcode = retcode;
      m_failureTime = BwGetUtcSeconds();
      m_quoteTime = SymbolInfoInteger(g_run.symbol, SYMBOL_TIME);
      datetime now = g_clock.GetTime();
      m_secondsUntilOpen = (long)BwGetNextTradableTime(g_run.symbol, now) - (long)now;
      if(BwClassifyRetcode(retcode) != BW_RETRY_NOW || m_failureCount >= BW_MAX_IMMEDIATE_ATTEMPTS)
         m_delaySeconds = BwComputeBackoff(m_delaySeconds, BW_MAX_RETRY_DELAY_SECONDS);
      return isNewRetcode;
   }

   bool IsDue() const
   {
      if(m_failureCount == 0)
         return true;
      long delay = m_delaySeconds;
      // Without a new quote, a closed market stays closed until its next session.
      if(m_retcode == TRADE_RETCODE_MARKET_CLOSED && SymbolInfoInteger(g_run.symbol, SYMBOL_TIME) == m_quoteTime)
         delay = m_secondsUntilOpen > 0 ? m_secondsUntilOpen : BW_HOLIDAY_RETRY_DELAY_SECONDS;
      long elapsed = BwGetUtcSeconds() - m_failureTime;
      return elapsed >= delay || elapsed < 0;
   }
};

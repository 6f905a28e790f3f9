// Classifies and describes the trade server's return codes.

enum ENUM_BW_OUTCOME
{
   BW_ACCEPTED,
   BW_UNKNOWN,     // it may have been executed, or may still be
   BW_RETRY_NOW,   // with a fresh price, or another filling mode
   BW_RETRY_LATER,
   BW_REJECTED
};

ENUM_BW_OUTCOME BwClassifyRetcode(const uint retcode)
{
   switch(retcode)
   {
      case TRADE_RETCODE_PLACED:
      case TRADE_RETCODE_DONE:
      case TRADE_RETCODE_DONE_PARTIAL:
      case TRADE_RETCODE_NO_CHANGES:
         return BW_ACCEPTED;
      case TRADE_RETCODE_REQUOTE:
      case TRADE_RETCODE_PRICE_CHANGED:
      case TRADE_RETCODE_PRICE_OFF:
      case TRADE_RETCODE_INVALID_PRICE:
      case TRADE_RETCODE_INVALID_FILL:
         return BW_RETRY_NOW;
      case TRADE_RETCODE_MARKET_CLOSED:
      case TRADE_RETCODE_TOO_MANY_REQUESTS:
      case TRADE_RETCODE_FROZEN:
      case TRADE_RETCODE_INVALID_STOPS:
         return BW_RETRY_LATER;
      case TRADE_RETCODE_TIMEOUT:
      case TRADE_RETCODE_CONNECTION:
      case TRADE_RETCODE_ERROR:
      case TRADE_RETCODE_LOCKED:
      case TRADE_RETCODE_ORDER_CHANGED:
      case TRADE_RETCODE_POSITION_CLOSED:
      case TRADE_RETCODE_CLOSE_ORDER_EXIST:
         return BW_UNKNOWN;
      default:
         break;
   }
   return BW_REJECTED;
}

bool BwMayBeExecuted(const ENUM_BW_OUTCOME outcome) { return outcome == BW_ACCEPTED || outcome == BW_UNKNOWN; }

string BwDescribeRetcode(const uint retcode)
{
   switch(retcode)
   {
      case TRADE_RETCODE_MARKET_CLOSED:      return "the market is closed";
      case TRADE_RETCODE_FROZEN:             return "the price is within the freeze level of a stop";
      case TRADE_RETCODE_INVALID_STOPS:      return "a stop is too near the price; widen the stop-loss and take-profit";
      case TRADE_RETCODE_INVALID_FILL:       return "the filling mode is not supported";
      case TRADE_RETCODE_INVALID_VOLUME:     return "the volume is not valid; check the symbol's specification";
      case TRADE_RETCODE_NO_MONEY:           return "not enough margin; trade fewer lots";
      case TRADE_RETCODE_CLIENT_DISABLES_AT: return "Algo Trading is off; switch it on in the toolbar";
      case TRADE_RETCODE_SERVER_DISABLES_AT: return "the broker does not allow EAs on this account; ask the broker";
      case TRADE_RETCODE_TRADE_DISABLED:     return "this symbol cannot be traded; check its suffix in Market Watch";
      default:                               break;
   }
   ENUM_BW_OUTCOME outcome = BwClassifyRetcode(retcode);
   if(outcome == BW_UNKNOWN)
      return "the outcome is unknown";
   return outcome == BW_RETRY_NOW ? "the price changed" : "see the terminal's Journal tab";
}

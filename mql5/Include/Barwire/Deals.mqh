// Reports fills from the account's history, and rejected orders, as `deal` requests.
#include <Barwire/Position.mqh>

const string BW_COMMENT_PREFIX = "Barwire ";
const int BW_MAX_QUEUED_REJECTIONS = 100;

class CBwDealReporter
{
private:
   datetime m_scanStartTime;
   ulong m_lastTicket;
   bool m_needsScan;
   ulong m_tickets[];            // not yet reported, oldest first
   string m_rejections[];
   bool m_isRejectionSent;
   datetime m_signalTime;
   double m_requestedPrices[];   // [0] of the last entry, [1] of the last close

   void ScanHistory()
   {
      if(!BwSelectDealsSince(m_scanStartTime))
         return;
      m_needsScan = false;
      ulong first = m_lastTicket > 0 ? m_lastTicket + 1 : ULONG_MAX;
      for(int i = 0; m_lastTicket == 0 && i < HistoryDealsTotal(); i++)
      {
         ulong deal = HistoryDealGetTicket(i);
         if(deal < first && HistoryDealGetInteger(deal, DEAL_TIME) >= (long)m_scanStartTime)
            first = deal;
      }
      for(int i = 0; i < HistoryDealsTotal(); i++)
      {
         ulong deal = HistoryDealGetTicket(i);
         if(deal < first || HistoryDealGetString(deal, DEAL_SYMBOL) != g_run.symbol)
            continue;
         int count = ArraySize(m_tickets);
         ArrayResize(m_tickets, count + 1);
         m_tickets[count] = deal;
         m_lastTicket = deal > m_lastTicket ? deal : m_lastTicket;
         m_scanStartTime = (datetime)HistoryDealGetInteger(deal, DEAL_TIME);
      }
   }

   // The part of `deal` that changed the EA's volume. A manual deal has no magic number, and on a netting account any
   // deal can include foreign volume. Leaves `deal` selected unless the result is 0.
   double GetOwnLots(const ulong deal) const
   {
      if(!HistoryDealSelect(deal) || BwGetDealSide(deal) == 0)
         return 0.0;
      double lots = HistoryDealGetDouble(deal, DEAL_VOLUME);
      bool hasOwnMagic = BwIsOwnDeal(deal);
      if(BwIsOwnOrderDeal(deal))
         return lots;
      BwOwnership ownership;
      BwReplayPosition(HistoryDealGetInteger(deal, DEAL_POSITION_ID), deal, ownership);
      if(!HistoryDealSelect(deal))
         return 0.0;
      return ownership.entryCount == 0 && hasOwnMagic ? lots : ownership.lastOwnChange;
   }

   string GetCause(const ulong deal) const
   {
      ENUM_DEAL_REASON reason = BwGetDealReason(deal);
      string comment = HistoryDealGetString(deal, DEAL_COMMENT);
      if(reason == DEAL_REASON_SL)
         return "stop-loss";
      if(reason == DEAL_REASON_TP)
         return "take-profit";
      if(reason == DEAL_REASON_SO)
         return "stop-out";
      if(BwIsRolloverDeal(deal))
         return "rollover";
      if(BwIsTester() && comment == "end of test")
         return "end";
      if(!BwIsOwnOrderDeal(deal))
         return "manual";
      if(StringFind(comment, BW_COMMENT_PREFIX) == 0)
         return StringSubstr(comment, StringLen(BW_COMMENT_PREFIX));
      return "signal";
   }

   string FormatOrderFields(const bool isBuy, const bool isEntry, const double lots, const double requestedPrice,
                            const string cause) const
   {
      return BwFormatIntegerField("barTime", (long)m_signalTime) + BwFormatStringField("side", isBuy ? "buy" : "sell") +
             BwFormatStringField("entry", isEntry ? "in" : "out") + BwFormatNumberField("lots", lots) +
             BwFormatNumberField("requestedPrice", requestedPrice) + BwFormatStringField("cause", cause);
   }

   // The money amounts are those of `ownLots`, pro rata.
   string FormatFillFields(const ulong deal, const double ownLots) const
   {
      bool isEntry = (ENUM_DEAL_ENTRY)HistoryDealGetInteger(deal, DEAL_ENTRY) == DEAL_ENTRY_IN;
      double ownFraction = ownLots / MathMax(HistoryDealGetDouble(deal, DEAL_VOLUME), ownLots);
      double commission = HistoryDealGetDouble(deal, DEAL_COMMISSION) + HistoryDealGetDouble(deal, DEAL_FEE);
      string cause = GetCause(deal);
      double requestedPrice = 0.0;
      if(cause == "stop-loss" || cause == "take-profit")
         requestedPrice = HistoryDealGetDouble(deal, cause == "stop-loss" ? DEAL_SL : DEAL_TP);
      else if(cause != "end" && BwIsOwnOrderDeal(deal))
         requestedPrice = m_requestedPrices[isEntry ? 0 : 1];
      return BwFormatTicketField("ticket", deal) +
             BwFormatTicketField("positionId", (ulong)HistoryDealGetInteger(deal, DEAL_POSITION_ID)) +
             BwFormatIntegerField("time", HistoryDealGetInteger(deal, DEAL_TIME)) +
             FormatOrderFields(BwGetDealSide(deal) > 0, isEntry, ownLots, requestedPrice, cause) +
             BwFormatNumberField("price", HistoryDealGetDouble(deal, DEAL_PRICE)) +
             BwFormatNumberField("profit", ownFraction * HistoryDealGetDouble(deal, DEAL_PROFIT)) +
             BwFormatNumberField("commission", ownFraction * commission) +
             BwFormatNumberField("swap", ownFraction * HistoryDealGetDouble(deal, DEAL_SWAP)) +
             BwFormatIntegerField("retcode", TRADE_RETCODE_DONE);
   }

public:
   void Start()
   {
      m_needsScan = false;
      m_signalTime = 0;
      ArrayResize(m_tickets, 0);
      ArrayResize(m_rejections, 0);
      ArrayResize(m_requestedPrices, 2);
      ArrayInitialize(m_requestedPrices, 0.0);
   }

   // The engine ignores duplicate tickets. A run without deals receives none from before its last bar.
   void OnWelcome(const string reply)
   {
      m_scanStartTime = BwReadTime(reply, "lastDealTime");
      if(m_scanStartTime == 0)
         m_scanStartTime = BwReadTime(reply, "lastBarTime");
      if(m_scanStartTime == 0)
         m_scanStartTime = TimeCurrent();
      m_lastTicket = 0;
      m_needsScan = true;
      ArrayResize(m_tickets, 0);
   }

   void RecordSignal(const datetime barTime) { m_signalTime = barTime; }
   void RequestScan()                        { m_needsScan = true; }

   void RecordRequest(const MqlTradeRequest &request)
   {
      m_requestedPrices[request.position == 0 ? 0 : 1] = request.price;
      RequestScan();
   }

   void RecordRejection(const MqlTradeRequest &request, const string cause, const uint retcode)
   {
      int count = ArraySize(m_rejections);
      if(count == BW_MAX_QUEUED_REJECTIONS)
         return;
      ArrayResize(m_rejections, count + 1);
      m_rejections[count] = BwFormatIntegerField("ticket", 0) + BwFormatTicketField("positionId", request.position) +
                            BwFormatIntegerField("time", (long)TimeCurrent()) +
                            FormatOrderFields(request.type == ORDER_TYPE_BUY, request.position == 0, request.volume,
                                              request.price, cause) + BwFormatIntegerField("price", 0) +
                            BwFormatIntegerField("profit", 0) + BwFormatIntegerField("commission", 0) +
                            BwFormatIntegerField("swap", 0) + BwFormatIntegerField("retcode", (long)retcode);
   }

   // Returns the same report until RemoveReport. Fills go first, so `lastDealTime` never passes an unreported one.
   bool PeekReport(string &fields)
   {
      if(m_needsScan)
         ScanHistory();
      m_isRejectionSent = false;
      while(ArraySize(m_tickets) > 0)
      {
         double ownLots = GetOwnLots(m_tickets[0]);
         if(ownLots > 0.0)
         {
            fields = FormatFillFields(m_tickets[0], ownLots);
            return true;
         }
         ArrayRemove(m_tickets, 0, 1);
      }
      m_isRejectionSent = ArraySize(m_rejections) > 0;
      if(m_isRejectionSent)
         fields = m_rejections[0];
      return m_isRejectionSent;
   }

   void RemoveReport()
   {
      if(m_isRejectionSent)
         ArrayRemove(m_rejections, 0, 1);
      else
         ArrayRemove(m_tickets, 0, 1);
   }
};

CBwDealReporter g_deals;

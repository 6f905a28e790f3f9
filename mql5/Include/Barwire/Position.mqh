// The positions of the run's symbol and magic number, as the terminal last reported them.
#include <Barwire/Ownership.mqh>

struct BwTicket
{
   ulong ticket;
   long positionId;
   int side;
   double lots;   // excludes foreign volume
   double entryPrice;
   double stopPrice;
   double takePrice;
};

class CBwPosition
{
private:
   // The EA's part of the selected position. A netting account merges all trades in a symbol into one position, so
   // there the deals decide, not POSITION_MAGIC.
   double GetOwnLots(const int positionSide, const bool isNetting)
   {
      double lots = PositionGetDouble(POSITION_VOLUME);
      if(isNetting && !BwIsTester())
      {
         BwOwnership ownership;
         BwReplayPosition(PositionGetInteger(POSITION_IDENTIFIER), 0, ownership);
         if(ownership.entryCount > 0)
         {
            double foreignLots = MathAbs(ownership.totalLots - ownership.ownLots);
            hasForeignVolume = foreignLots > 0.0;
            // The history and the position are updated separately, so take the smaller of their two estimates.
            return BwRoundLots(MathMin(positionSide * ownership.ownLots, lots - foreignLots));
         }
      }
      return PositionGetInteger(POSITION_MAGIC) == g_run.magic ? lots : 0.0;
   }

   void AddSelected(const ulong ticket, const int positionSide, const double lots)
   {
      if(ArraySize(tickets) == count)
         ArrayResize(tickets, count + 1);
      tickets[count].ticket = ticket;
      tickets[count].positionId = PositionGetInteger(POSITION_IDENTIFIER);
      tickets[count].side = positionSide;
      tickets[count].lots = lots;
      tickets[count].entryPrice = PositionGetDouble(POSITION_PRICE_OPEN);
      tickets[count].stopPrice = PositionGetDouble(POSITION_SL);
      tickets[count].takePrice = PositionGetDouble(POSITION_TP);
      count++;
      netLots = BwRoundLots(netLots + positionSide * lots);
   }

public:
   BwTicket tickets[];      // oldest first; a hedging account has one for each partial fill
   int count;               // of valid elements in `tickets`
   double netLots;          // signed sum over `tickets`
   bool hasForeignVolume;   // on a netting account, the symbol's position has volume that is not the EA's

   void Refresh()
   {
      count = 0;
      netLots = 0.0;
      hasForeignVolume = false;
      bool isNetting = BwIsNettingAccount();
      // Ascending: if a position closes during the loop, another is skipped once, never counted twice.
      for(int i = 0; i < PositionsTotal(); i++)
      {
         ulong ticket = PositionGetTicket(i);
         if(ticket == 0 || PositionGetString(POSITION_SYMBOL) != g_run.symbol)
            continue;
         int positionSide = (ENUM_POSITION_TYPE)PositionGetInteger(POSITION_TYPE) == POSITION_TYPE_BUY ? 1 : -1;
         double lots = GetOwnLots(positionSide, isNetting);
         if(lots > 0.0)
            AddSelected(ticket, positionSide, lots);
         else
            hasForeignVolume = isNetting;
      }
   }

   bool IsOpen() const { return count > 0; }

   // These describe the oldest ticket, and return 0 when there is none.
   int GetSide() const          { return IsOpen() ? tickets[0].side : 0; }
   double GetEntryPrice() const { return IsOpen() ? tickets[0].entryPrice : 0.0; }
   double GetStopPrice() const  { return IsOpen() ? tickets[0].stopPrice : 0.0; }

   // -1 when `ticket` is not open.
   int FindIndex(const ulong ticket) const
   {
      for(int i = 0; i < count; i++)
         if(tickets[i].ticket == ticket)
            return i;
      return -1;
   }
};

CBwPosition g_position;

// Detects when the terminal has loaded the account. Until then, an empty position list or history proves nothing.
#include <Barwire/Position.mqh>

const ulong BW_MIN_ACCOUNT_LOAD_MS = 30000;
// Applies when the broker has removed the last position's deals from the history.
const ulong BW_MAX_ACCOUNT_LOAD_MS = 900000;

class CBwAccount
{
private:
   string m_name;
   ulong m_connectTimeMs;
   bool m_isLoaded;

   // A loaded account shows the last known position either as open or, in the history, as closed.
   bool IsLastPositionKnown() const
   {
      long positionId = (long)g_store.GetTicket("lastPosition");
      g_position.Refresh();
      if(positionId == 0 || g_position.IsOpen())
         return true;
      BwOwnership ownership;
      BwReplayPosition(positionId, 0, ownership);
      return ownership.entryCount > 0 && ownership.ownLots == 0.0;
   }

public:
   CBwAccount() { m_name = ""; }

   // A change of inputs does not restart the wait.
   void Start()
   {
      if(m_name != BwGetAccountName())
         m_connectTimeMs = GetTickCount64();
      m_name = BwGetAccountName();
      m_isLoaded = BwIsTester();
   }

   void Update()
   {
      if(!BwIsConnected())
      {
         m_connectTimeMs = GetTickCount64();
         m_isLoaded = false;
      }
      ulong connectedMs = GetTickCount64() - m_connectTimeMs;
      if(m_isLoaded || connectedMs < BW_MIN_ACCOUNT_LOAD_MS)
         return;
      if(connectedMs >= BW_MAX_ACCOUNT_LOAD_MS)
         g_store.SetTicket("lastPosition", 0);
      m_isLoaded = IsLastPositionKnown();
   }

   void RecordPosition() const
   {
      if(g_position.IsOpen() && !BwIsTester())
         g_store.SetTicket("lastPosition", (ulong)g_position.tickets[0].positionId);
   }

   bool IsLoaded() const { return m_isLoaded; }
};

CBwAccount g_account;

// One request at a time over ZMTP, each matched to its reply by id.
#include <Barwire/Json.mqh>
#include <Barwire/Terminal.mqh>
#include <Barwire/Zmtp.mqh>

// Bounds one ReceiveReply call, so that a slow engine delays neither the equity guard nor OnDeinit.
const int BW_POLL_TIMEOUT_MS = 250;

class CBwRequestClient
{
private:
   CBwZmtp m_zmtp;
   long m_requestId;
   string m_pendingType;
   ulong m_requestTimeMs;

public:
   CBwRequestClient()
   {
      m_requestId = 0;
      m_pendingType = "";
      m_requestTimeMs = 0;
   }

   // The type of the request that awaits its reply, or "".
   string GetPendingType() const { return m_pendingType; }

   ulong GetMsSinceRequest() const { return GetTickCount64() - m_requestTimeMs; }

   void Disconnect()
   {
      m_zmtp.Disconnect();
      m_pendingType = "";
   }

   bool Connect(const string host, const int port, string &error)
   {
      m_pendingType = "";
      return m_zmtp.Connect(host, port, error);
   }

   bool SendRequest(const string type, const string fields)
   {
      m_requestId++;
      m_pendingType = type;
      m_requestTimeMs = GetTickCount64();
      return m_zmtp.Send(BwFormatObject(BwFormatStringField("type", type) + BwFormatIntegerField("id", m_requestId) +
                                        fields));
   }

   // Replies to earlier requests are dropped.
   ENUM_BW_READ_STATUS ReceiveReply(string &reply)
   {
      ulong deadline = GetTickCount64() + (ulong)BW_POLL_TIMEOUT_MS;
      ENUM_BW_READ_STATUS status = m_zmtp.Receive(reply, deadline);
      while(status == BW_READ_COMPLETE && BwReadInteger(reply, "id") != m_requestId)
         status = m_zmtp.Receive(reply, deadline);
      if(status == BW_READ_COMPLETE)
         m_pendingType = "";
      return status;
   }
};

// TCP through the terminal's own sockets: no DLL, but live charts only. WinSocket.mqh has the same methods.
#include <Barwire/Terminal.mqh>

class CBwSocket
{
private:
   int m_handle;

public:
   CBwSocket() { m_handle = INVALID_HANDLE; }

   void Disconnect()
   {
      if(m_handle != INVALID_HANDLE)
         SocketClose(m_handle);
      m_handle = INVALID_HANDLE;
   }

   // On failure, `error` is set for a local cause, and unchanged if the host did not respond.
   bool Connect(const string host, const int port, const int timeoutMs, string &error)
   {
      Disconnect();
      if(BwIsTester())
      {
         error = "The Strategy Tester blocks the terminal's sockets. Test BarwireTester instead of Barwire.";
         return false;
      }
      ResetLastError();
      m_handle = SocketCreate();
      if(m_handle != INVALID_HANDLE && SocketConnect(m_handle, host, (uint)port, (uint)timeoutMs))
      {
         SocketTimeouts(m_handle, (uint)timeoutMs, (uint)timeoutMs);
         return true;
      }
      if(GetLastError() == ERR_FUNCTION_NOT_ALLOWED)
         error = "The terminal does not allow connections to " + host + ". In Tools > Options > Expert Advisors, " +
                 "tick 'Allow WebRequest for listed URL' and add exactly " + host + " to the list.";
      Disconnect();
      return false;
   }

   // The number of bytes sent, or -1.
   int Write(uchar &bytes[])
   {
      return SocketSend(m_handle, bytes, (uint)ArraySize(bytes));
   }

   // The number of bytes read into `chunk`: 0 on timeout, -1 when the connection is closed.
   // It polls, because a SocketRead that times out may close the socket.
   int Read(uchar &chunk[], const int missingBytes, const int timeoutMs)
   {
      ulong deadline = GetTickCount64() + (ulong)timeoutMs;
      while(true)
      {
         // SocketIsReadable can return 1 for an empty buffer, so 1 counts only when `missingBytes` is 1.
         uint readableBytes = SocketIsReadable(m_handle);
         if(readableBytes > 1 || (readableBytes == 1 && missingBytes == 1))
         {
            int count = SocketRead(m_handle, chunk, readableBytes, 1000);
            if(count > 0)
               return count;
         }
         if(!SocketIsConnected(m_handle))
            return -1;
         if(GetTickCount64() >= deadline)
            break;
         Sleep(1);
      }
      return 0;
   }
};

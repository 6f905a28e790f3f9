// TCP through Windows' own ws2_32.dll, which the Strategy Tester allows. NativeSocket.mqh has the same methods.

#import "ws2_32.dll"
int WSAStartup(ushort requestedVersion, uchar &wsaData[]);
int WSACleanup();
ulong socket(int family, int socketType, int protocol);
int closesocket(ulong handle);
int connect(ulong handle, uchar &address[], int length);
int send(ulong handle, uchar &bytes[], int length, int flags);
int recv(ulong handle, uchar &bytes[], int length, int flags);
int select(int ignored, ulong &readable[], ulong &writable[], ulong &failed[], int &timeout[]);
int ioctlsocket(ulong handle, uint command, uint &argument);
int setsockopt(ulong handle, int level, int option, int &value, int length);
uint inet_addr(uchar &text[]);
#import

// Each has the value of Winsock's constant of the same name without BW_.
const int BW_AF_INET = 2;
const int BW_SOCK_STREAM = 1;
const int BW_IPPROTO_TCP = 6;
const int BW_TCP_NODELAY = 1;
const int BW_SOL_SOCKET = 0xFFFF;
const int BW_SO_SNDTIMEO = 0x1005;
const uint BW_FIONBIO = 0x8004667E;
const uint BW_INADDR_NONE = UINT_MAX;
const ulong BW_INVALID_SOCKET = ULONG_MAX;

class CBwSocket
{
private:
   ulong m_handle;
   bool m_isStarted;

   // An fd_set: a count, padded to 8 bytes, then the sockets.
   void FillSocketSet(ulong &sockets[], const bool isWatched)
   {
      ArrayResize(sockets, 65);
      ArrayInitialize(sockets, 0);
      sockets[0] = (ulong)(isWatched ? 1 : 0);
      sockets[1] = m_handle;
   }

   // Waits in real time, unlike Sleep in the tester. Returns 1 when ready, 0 on timeout, and -1 on failure.
   int WaitUntilReady(const bool isRead, const int timeoutMs)
   {
      ulong readable[];
      ulong writable[];
      ulong failed[];
      FillSocketSet(readable, isRead);
      FillSocketSet(writable, !isRead);
      FillSocketSet(failed, !isRead);
      int timeout[];
      ArrayResize(timeout, 2);
      timeout[0] = timeoutMs / 1000;
      timeout[1] = timeoutMs % 1000 * 1000;
      int ready = select(0, readable, writable, failed, timeout);
      return ready > 0 && (uint)failed[0] != 0 ? -1 : ready;
   }

   // A sockaddr_in: the family with its low byte first, then the port and the address in network order.
   bool FillAddress(uchar &address[], const string host, const int port)
   {
      uchar text[];
      StringToCharArray(host == "localhost" ? "127.0.0.1" : host, text);
      uint number = inet_addr(text);
      ArrayResize(address, 16);
      ArrayInitialize(address, 0);
      address[0] = (uchar)BW_AF_INET;
      address[2] = (uchar)(port >> 8);
      address[3] = (uchar)(port & 0xFF);
      for(int i = 0; i < 4; i++)
         address[4 + i] = (uchar)((number >> (8 * i)) & 0xFF);
      return number != BW_INADDR_NONE;
   }

   void SetBlocking(const bool blocking)
   {
      uint nonBlocking = (uint)(blocking ? 0 : 1);
      ioctlsocket(m_handle, BW_FIONBIO, nonBlocking);
   }

   void SetOption(const int level, const int option, const int setting)
   {
      int value = setting;
      setsockopt(m_handle, level, option, value, 4);
   }

public:
   CBwSocket()
   {
      m_handle = BW_INVALID_SOCKET;
      m_isStarted = false;
   }

   void Disconnect()
   {
      if(m_handle != BW_INVALID_SOCKET)
         closesocket(m_handle);
      if(m_isStarted)
         WSACleanup();
      m_handle = BW_INVALID_SOCKET;
      m_isStarted = false;
   }

   // On failure, `error` is set for a local cause, and unchanged if the host did not respond.
   bool Connect(const string host, const int port, const int timeoutMs, string &error)
   {
      Disconnect();
      uchar wsaData[];
      ArrayResize(wsaData, 512);
      m_isStarted = WSAStartup(0x0202, wsaData) == 0;
      if(m_isStarted)
         m_handle = socket(BW_AF_INET, BW_SOCK_STREAM, BW_IPPROTO_TCP);
      uchar address[];
      if(m_handle == BW_INVALID_SOCKET)
         error = "Windows gave no socket. Restart the terminal.";
      else if(!FillAddress(address, host, port))
         error = "'" + host + "' is not an IPv4 address. Set the engine's address to one such as 127.0.0.1.";
      else
      {
         // A blocking connect to an unresponsive host would delay the equity guard by 21 seconds.
         SetBlocking(false);
         if(connect(m_handle, address, ArraySize(address)) == 0 || WaitUntilReady(false, timeoutMs) > 0)
         {
            SetBlocking(true);
            SetOption(BW_IPPROTO_TCP, BW_TCP_NODELAY, 1);
            SetOption(BW_SOL_SOCKET, BW_SO_SNDTIMEO, timeoutMs);
            return true;
         }
      }
      Disconnect();
      return false;
   }

   // The number of bytes sent, or -1.
   int Write(uchar &bytes[])
   {
      return send(m_handle, bytes, ArraySize(bytes), 0);
   }

   // The number of bytes read into `chunk`: 0 on timeout, -1 when the connection is closed.
   int Read(uchar &chunk[], const int missingBytes, const int timeoutMs)
   {
      int ready = WaitUntilReady(true, timeoutMs);
      if(ready <= 0)
         return ready;
      ArrayResize(chunk, missingBytes + 1024);
      int count = recv(m_handle, chunk, ArraySize(chunk), 0);
      return count > 0 ? count : -1;
   }
};

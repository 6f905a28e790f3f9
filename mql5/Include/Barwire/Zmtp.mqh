// A ZeroMQ DEALER (ZMTP 3.0, rfc.zeromq.org/spec/23, with PLAIN from spec/24) over whichever socket was included first.
#include <Barwire/Terminal.mqh>

const int BW_GREETING_BYTES = 64;
const int BW_LONG_FRAME_FLAG = 2;
const int BW_COMMAND_FRAME_FLAG = 4;
const int BW_MAX_FRAME_BYTES = 1048576;
const int BW_CONNECT_TIMEOUT_MS = 1000;
const int BW_HANDSHAKE_TIMEOUT_MS = 3000;
const string BW_PASSWORD_FILE = "barwire-password.txt";

enum ENUM_BW_READ_STATUS { BW_READ_COMPLETE, BW_READ_PENDING, BW_READ_FAILED };

void BwAppendBytes(uchar &bytes[], const uchar &source[], const int count)
{
   if(count > 0)
      ArrayCopy(bytes, source, ArraySize(bytes), 0, count);
}

// Big-endian, in `width` bytes.
void BwAppendInteger(uchar &bytes[], const long value, const int width)
{
   int start = ArraySize(bytes);
   ArrayResize(bytes, start + width);
   for(int i = 0; i < width; i++)
      bytes[start + i] = (uchar)((value >> (8 * (width - 1 - i))) & 0xFF);
}

// As UTF-8, after its length in `lengthWidth` bytes.
void BwAppendString(uchar &bytes[], const string text, const int lengthWidth)
{
   uchar encoded[];
   int length = StringToCharArray(text, encoded, 0, WHOLE_ARRAY, CP_UTF8) - 1;
   BwAppendInteger(bytes, length, lengthWidth);
   BwAppendBytes(bytes, encoded, length);
}

void BwPadBytes(uchar &bytes[], const int size)
{
   while(ArraySize(bytes) < size)
      BwAppendInteger(bytes, 0, 1);
}

void BwAppendFrame(uchar &bytes[], const int flags, const uchar &body[])
{
   int length = ArraySize(body);
   BwAppendInteger(bytes, length > 255 ? (flags | BW_LONG_FRAME_FLAG) : flags, 1);
   BwAppendInteger(bytes, length, length > 255 ? 8 : 1);
   BwAppendBytes(bytes, body, length);
}

void BwRemoveFirstBytes(uchar &bytes[], const int count)
{
   if(count >= ArraySize(bytes))
      ArrayResize(bytes, 0);
   else
      ArrayRemove(bytes, 0, (uint)count);
}

// Read from a file, because inputs are printed in tester reports. "" when the file is absent or empty.
string BwReadPassword()
{
   int file = FileOpen(BW_PASSWORD_FILE, FILE_READ | FILE_TXT | FILE_ANSI | FILE_SHARE_READ | FILE_COMMON, '\t',
                       CP_UTF8);
   if(file == INVALID_HANDLE)
      return "";
   string password = FileReadString(file);
   FileClose(file);
   if(StringLen(password) > 0 && StringGetCharacter(password, 0) == 0xFEFF)
      password = StringSubstr(password, 1);
   StringTrimLeft(password);
   StringTrimRight(password);
   return StringLen(password) > 0 ? password : "";
}

string BwGetPasswordPath()
{
   return TerminalInfoString(TERMINAL_COMMONDATA_PATH) + "\\Files\\" + BW_PASSWORD_FILE;
}

class CBwZmtp
{
private:
   CBwSocket m_socket;
   uchar m_receiveBuffer[];
   CBwAlertLatch m_unusedPasswordAlert;

   // Writes a message in one call if possible: split writes stall for 40 ms under Nagle's algorithm.
   bool WriteAll(uchar &bytes[])
   {
      while(ArraySize(bytes) > 0)
      {
         int sentBytes = m_socket.Write(bytes);
         if(sentBytes <= 0)
            return false;
         BwRemoveFirstBytes(bytes, sentBytes);
      }
      return true;
   }

   // Received bytes stay in m_receiveBuffer, so a call after a timeout resumes the same frame.
   ENUM_BW_READ_STATUS FillBuffer(const int size, const ulong deadline)
   {
      while(ArraySize(m_receiveBuffer) < size)
      {
         ulong now = GetTickCount64();
         uchar chunk[];
         int count = m_socket.Read(chunk, size - ArraySize(m_receiveBuffer), now < deadline ? (int)(deadline - now) :
                                   0);
         if(count <= 0)
            return count < 0 ? BW_READ_FAILED : BW_READ_PENDING;
         BwAppendBytes(m_receiveBuffer, chunk, count);
      }
      return BW_READ_COMPLETE;
   }

   ENUM_BW_READ_STATUS ReadFrame(uchar &body[], bool &isCommand, const ulong deadline)
   {
      ENUM_BW_READ_STATUS status = FillBuffer(2, deadline);
      if(status != BW_READ_COMPLETE)
         return status;
      int headerBytes = (m_receiveBuffer[0] & BW_LONG_FRAME_FLAG) != 0 ? 9 : 2;
      status = FillBuffer(headerBytes, deadline);
      if(status != BW_READ_COMPLETE)
         return status;
      int length = 0;
      for(int i = 1; i < headerBytes; i++)
      {
         length = length * 256 + m_receiveBuffer[i];
         if(length > BW_MAX_FRAME_BYTES)
            return BW_READ_FAILED;
      }
      status = FillBuffer(headerBytes + length, deadline);
      if(status != BW_READ_COMPLETE)
         return status;
      isCommand = (m_receiveBuffer[0] & BW_COMMAND_FRAME_FLAG) != 0;
      ArrayResize(body, 0);
      if(length > 0)
         ArrayCopy(body, m_receiveBuffer, 0, headerBytes, length);
      BwRemoveFirstBytes(m_receiveBuffer, headerBytes + length);
      return BW_READ_COMPLETE;
   }

   // Sends `bytes` and `command`, and returns whether the reply is the command `expected`.
   bool ExchangeCommand(uchar &bytes[], const uchar &command[], const string expected, const ulong deadline)
   {
      BwAppendFrame(bytes, BW_COMMAND_FRAME_FLAG, command);
      uchar body[];
      bool isCommand = false;
      if(!WriteAll(bytes) || ReadFrame(body, isCommand, deadline) != BW_READ_COMPLETE || !isCommand)
         return false;
      // libzmq's ERROR for a wrong password declares a name longer than its frame, so the length byte is ignored.
      int length = StringLen(expected);
      return ArraySize(body) > length && CharArrayToString(body, 1, length) == expected;
   }

   bool SendMetadata(uchar &bytes[], const string name, const ulong deadline)
   {
      uchar command[];
      BwAppendString(command, name, 1);
      BwAppendString(command, "Socket-Type", 1);
      BwAppendString(command, "DEALER", 4);
      return ExchangeCommand(bytes, command, "READY", deadline);
   }

   bool Authenticate(uchar &bytes[], const ulong deadline, string &error)
   {
      string password = BwReadPassword();
      if(password == "")
      {
         error = "The engine asks for a password. Run 'barwire install' to create the password file, or put " +
                 "the engine's password on the first line of " + BwGetPasswordPath() + ".";
         return false;
      }
      uchar command[];
      BwAppendString(command, "HELLO", 1);
      BwAppendString(command, "barwire", 1);
      BwAppendString(command, password, 1);
      if(ExchangeCommand(bytes, command, "WELCOME", deadline))
         return SendMetadata(bytes, "INITIATE", deadline);
      error = "The engine refused the password. The first line of " + BwGetPasswordPath() +
              " must be the engine's password, in UTF-8. 'barwire doctor' shows where the two differ.";
      return false;
   }

   // The signature and version are sent first: the server's greeting then shows whether it requires a password.
   bool PerformHandshake(string &error)
   {
      ulong deadline = GetTickCount64() + (ulong)BW_HANDSHAKE_TIMEOUT_MS;
      uchar bytes[];
      BwAppendInteger(bytes, 0xFF, 1);
      BwPadBytes(bytes, 9);
      BwAppendInteger(bytes, 0x7F03, 2);
      int sentBytes = ArraySize(bytes);
      if(!WriteAll(bytes) || FillBuffer(BW_GREETING_BYTES, deadline) != BW_READ_COMPLETE ||
         m_receiveBuffer[0] != 0xFF || m_receiveBuffer[10] < 3)
         return false;
      bool isPlain = CharArrayToString(m_receiveBuffer, 12, 5) == "PLAIN";
      BwRemoveFirstBytes(m_receiveBuffer, BW_GREETING_BYTES);

      BwAppendInteger(bytes, 0, 1);
      BwAppendString(bytes, isPlain ? "PLAIN" : "NULL", 0);
      BwPadBytes(bytes, BW_GREETING_BYTES - sentBytes);
      if(!isPlain && BwReadPassword() != "")
         m_unusedPasswordAlert.Update("The engine asks for no password, although " + BwGetPasswordPath() +
                                      " has one, " +
                                      "so any program that reaches its port can use it. Restart 'barwire serve' if it " +
                                      "was started before 'barwire install'; otherwise run 'barwire doctor'.");
      return isPlain ? Authenticate(bytes, deadline, error) : SendMetadata(bytes, "READY", deadline);
   }

public:
   void Disconnect()
   {
      m_socket.Disconnect();
      ArrayResize(m_receiveBuffer, 0);
   }

   // On failure, `error` names the failed stage and the fix.
   bool Connect(const string host, const int port, string &error)
   {
      Disconnect();
      string address = host + ":" + IntegerToString(port);
      error = "No engine answers at " + address + ". Start it with 'barwire serve', or correct the address " +
              "and port in the inputs: they are the engine's, not the broker's.";
      if(!m_socket.Connect(host, port, BW_CONNECT_TIMEOUT_MS, error))
         return false;
      error = "What answers at " + address + " is not a Barwire engine. Use the port that 'barwire serve' prints " +
              "after 'listening', not the dashboard's.";
      if(PerformHandshake(error))
         return true;
      Disconnect();
      return false;
   }

   bool Send(const string text)
   {
      uchar body[];
      BwAppendString(body, text, 0);
      uchar bytes[];
      BwAppendFrame(bytes, 0, body);
      return WriteAll(bytes);
   }

   // `deadline` is a value of GetTickCount64.
   ENUM_BW_READ_STATUS Receive(string &text, const ulong deadline)
   {
      uchar body[];
      bool isCommand = true;
      while(isCommand || ArraySize(body) == 0)
      {
         ENUM_BW_READ_STATUS status = ReadFrame(body, isCommand, deadline);
         if(status != BW_READ_COMPLETE)
            return status;
      }
      text = CharArrayToString(body, 0, ArraySize(body), CP_UTF8);
      return BW_READ_COMPLETE;
   }
};

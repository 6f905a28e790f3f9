// A fake ws2_32.dll for other systems. It touches as much of each buffer as Windows may, for the sanitizer.
#include "connection.h"

namespace mql::winsock {

struct SocketSet {
  uint count;
  ulong sockets[64];
};

static int startupCount = 0;

static int WSAStartup(ushort version, uchar *wsaData) {
  memset(wsaData, 0, 408);
  return startupCount++, version == 0x0202 ? 0 : 10092;
}

static int WSACleanup() {
  if (startupCount-- == 0) fail("WSACleanup without WSAStartup");
  return 0;
}

static ulong socket(int family, int kind, int protocol) {
  return startupCount > 0 && family == 2 && kind == 1 && protocol == 6 ? (ulong)createConnection() : ULONG_MAX;
}

// As on a non-blocking socket, the outcome shows in select.
static int connect(ulong handle, const uchar *address, int length) {
  if (length != 16 || address[0] != 2 || std::any_of(address + 8, address + 16, [](uchar byte) { return byte; }))
    fail("a bad sockaddr_in");
  char host[16];
  snprintf(host, sizeof host, "%d.%d.%d.%d", address[4], address[5], address[6], address[7]);
  getConnection((int64)handle).connect(host, address[2] << 8 | address[3]);
  return -1;
}

static int select(int, SocketSet *readable, SocketSet *writable, SocketSet *failed, const int *timeout) {
  SocketSet read = *readable, write = *writable, failure = *failed;
  if (read.count + write.count != 1) fail("select needs one socket to read or to write");
  Connection &connection = getConnection(int64(read.count ? read.sockets[0] : write.sockets[0]));
  if (read.count) connection.waitForBytes(1, timeout[0] * 1000 + timeout[1] / 1000);
  readable->count = read.count && (connection.getReadableCount() > 0 || !connection.isOpen());
  writable->count = write.count && connection.isOpen();
  failed->count = failure.count && !connection.isOpen();
  return int(readable->count + writable->count + failed->count);
}

static int recv(ulong handle, uchar *bytes, int length, int) {
  Connection &connection = getConnection((int64)handle);
  if (connection.isOpen() && connection.getReadableCount() == 0) fail("recv would block forever");
  memset(bytes, 0xA5, length);
  return connection.readBytes(bytes, length);
}

static uint inet_addr(const char *text) {
  uint a, b, c, d;
  return sscanf(text, "%u.%u.%u.%u", &a, &b, &c, &d) == 4 ? a | b << 8 | c << 16 | d << 24 : UINT_MAX;
}

static int closesocket(ulong handle) { return getConnection((int64)handle).close(), 0; }
static int send(ulong handle, const uchar *bytes, int length, int) {
  return getConnection((int64)handle).send(bytes, length);
}
static int ioctlsocket(ulong, uint command, const uint *argument) {
  return command == 0x8004667E && *argument <= 1 ? 0 : -1;
}
static int setsockopt(ulong, int, int, const int *value, int length) { return length == 4 && *value > 0 ? 0 : -1; }

}  // namespace mql::winsock

void *mql::findExport(const char *dll, const char *name) {
#define EXPORT(function) \
  if (Utf8String(dll) == "ws2_32.dll" && Utf8String(name) == #function) return (void *)winsock::function;
  EXPORT(WSAStartup)
  EXPORT(WSACleanup)
  EXPORT(socket)
  EXPORT(connect)
  EXPORT(select)
  EXPORT(recv)
  EXPORT(inet_addr)
  EXPORT(closesocket)
  EXPORT(send)
  EXPORT(ioctlsocket)
  EXPORT(setsockopt)
  fail("an imported function does not exist");
}

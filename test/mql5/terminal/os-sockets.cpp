// Blocking loopback sockets. Compiled apart from the rest, because system headers clash with MQL5's names.
#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

namespace mql {

// Connects only to the loopback address.
int osConnect(const char *host, int port) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons((uint16_t)port);
  address.sin_addr.s_addr = inet_addr(host);
  if (address.sin_addr.s_addr != htonl(INADDR_LOOPBACK)) return -1;
  int descriptor = socket(AF_INET, SOCK_STREAM, 0);
  if (connect(descriptor, (sockaddr *)&address, sizeof address) == 0) return descriptor;
  close(descriptor);
  return -1;
}

bool osSend(int descriptor, const char *bytes, size_t length) {
  return send(descriptor, bytes, length, MSG_NOSIGNAL) == (ssize_t)length;
}

int osReceive(int descriptor, char *bytes, size_t maxLength) { return (int)recv(descriptor, bytes, maxLength, 0); }
void osClose(int descriptor) { close(descriptor); }

}  // namespace mql

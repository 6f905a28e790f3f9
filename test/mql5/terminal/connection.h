// A TCP connection to the real engine, seen in virtual time.
#pragma once
#include "terminal.h"

namespace mql {

// Each complete request blocks, in real time, until the engine's reply. The reply then reaches the program at a
// virtual time, or not at all, as the test has scripted. So timeouts are exact, however busy the machine is.
class Connection {
 public:
  bool connect(const Utf8String &host, int port);
  void close();
  int send(const uchar *bytes, int length);
  int getReadableCount() const;
  int readBytes(uchar *bytes, int maxLength);
  // Lets virtual time pass until `count` bytes are waiting, the connection ends, or `timeoutMs` passes.
  void waitForBytes(int count, int64 timeoutMs);
  bool isOpen() const { return descriptor_ >= 0 || !segments_.empty(); }
  int chart = currentChart;

 private:
  struct Segment {
    Utf8String bytes;
    ulong dueTime;
    Utf8String completedMessage;  // the message that its last byte ends, if any
  };
  bool receive(Utf8String &bytes, size_t size);
  void exchange(const Utf8String &unit, size_t frameStart);
  void deliver(const Utf8String &frame, const Utf8String &message);
  void closeDescriptor();

  int descriptor_ = -1;
  int unitsSent_ = 0;
  Utf8String outgoing_;
  std::deque<Segment> segments_;
};

int createConnection();
Connection &getConnection(int64 handle);

}  // namespace mql

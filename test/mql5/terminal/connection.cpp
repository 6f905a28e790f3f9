#include "connection.h"

namespace mql {

// os-sockets.cpp
int osConnect(const char *host, int port);
bool osSend(int descriptor, const char *bytes, size_t length);
int osReceive(int descriptor, char *bytes, size_t maxLength);
void osClose(int descriptor);

struct ReplyFault {
  Utf8String fault, type;
  int64 delayMs;
};
static std::deque<ReplyFault> faults;
static std::deque<Connection> connections;

void scriptReply(const Utf8String &fault, const Utf8String &type, int64 delayMs) {
  if (fault == "none") faults.clear();
  else faults.push_back({fault, type, delayMs});
}

int createConnection() {
  auto isChartConnection = [](const Connection &each) { return each.chart == currentChart && each.isOpen(); };
  if (std::any_of(connections.begin(), connections.end(), isChartConnection))
    fail("the program opened a socket without closing its last");
  connections.emplace_back();
  return (int)connections.size();
}

Connection &getConnection(int64 handle) {
  if (handle < 1 || handle > (int64)connections.size()) fail("an invalid socket was used");
  return connections[handle - 1];
}

void closeConnectionsOf(int chart) {
  for (auto &each : connections)
    if (each.chart == chart) each.close();
}

static size_t getHeaderSize(const Utf8String &bytes, size_t start) { return bytes[start] & 2 ? 9 : 2; }

// The end offset of the ZMTP frame at `start`, or a lower bound while its header is incomplete.
static size_t findFrameEnd(const Utf8String &bytes, size_t start) {
  if (bytes.size() < start + 2) return start + 2;
  size_t body = start + getHeaderSize(bytes, start), length = 0;
  if (bytes.size() < body) return body;
  for (size_t offset = start + 1; offset < body; offset++) length = length << 8 | (uchar)bytes[offset];
  return body + length;
}

bool Connection::connect(const Utf8String &host, int port) {
  return (descriptor_ = osConnect(host.c_str(), port)) >= 0;
}

void Connection::closeDescriptor() {
  if (descriptor_ >= 0) osClose(descriptor_);
  descriptor_ = -1;
}

void Connection::close() {
  closeDescriptor();
  segments_.clear();
}

// The program sends the start of a greeting, then its rest with a command, then frames. Each has one reply.
int Connection::send(const uchar *bytes, int length) {
  if (descriptor_ < 0) return -1;
  if (settings.sendLimit > 0) length = std::min(length, (int)settings.sendLimit);
  else if (!outgoing_.empty()) fail("a message was sent in parts, which stalls under Nagle's algorithm");
  outgoing_.append((const char *)bytes, length);
  size_t frameStart = unitsSent_ == 1 ? 53 : 0;
  size_t end = unitsSent_ == 0 ? 11 : findFrameEnd(outgoing_, frameStart);
  if (outgoing_.size() > end) fail("more than one request was sent at once");
  if (outgoing_.size() == end) {
    exchange(outgoing_, frameStart);
    outgoing_.clear();
    unitsSent_++;
  }
  return length;
}

bool Connection::receive(Utf8String &bytes, size_t size) {
  size_t filled = bytes.size();
  bytes.resize(size);
  for (int count; filled < size; filled += count)
    if ((count = osReceive(descriptor_, &bytes[filled], size - filled)) <= 0) return false;
  return true;
}

void Connection::exchange(const Utf8String &unit, size_t frameStart) {
  bool isMessage = unitsSent_ > 0 && !(unit[frameStart] & 4);
  if (isMessage && settings.logMessages) Event("sent").json("message", unit.substr(getHeaderSize(unit, 0)));
  Utf8String reply;
  bool isComplete = osSend(descriptor_, unit.data(), unit.size()) && receive(reply, unitsSent_ == 0 ? 64 : 2);
  while (isComplete && unitsSent_ > 0 && reply.size() < findFrameEnd(reply, 0))
    isComplete = receive(reply, findFrameEnd(reply, 0));
  if (!isComplete) closeDescriptor();
  else if (isMessage) deliver(reply, reply.substr(getHeaderSize(reply, 0)));
  else segments_.push_back({reply, GetTickCount64(), ""});
}

void Connection::deliver(const Utf8String &frame, const Utf8String &message) {
  ReplyFault scripted{"", "", 0};
  if (!faults.empty() &&
      (faults[0].type == "any" || message.find("\"type\":\"" + faults[0].type + "\"") != Utf8String::npos)) {
    scripted = faults[0];
    faults.pop_front();
    Event("fault").text("text", scripted.fault);
  }
  ulong now = GetTickCount64(), delayedTime = now + (ulong)scripted.delayMs;
  if (scripted.fault == "lose") return;
  if (scripted.fault == "cut") {
    segments_.push_back({frame.substr(0, frame.size() / 2), now, ""});
    return closeDescriptor();
  }
  if (scripted.fault == "split") {
    // Inside the header, inside the body, and before the very last byte.
    segments_.push_back({frame.substr(0, 1), now, ""});
    segments_.push_back({frame.substr(1, 11), now + 5, ""});
    segments_.push_back({frame.substr(12, frame.size() - 13), delayedTime, ""});
    return segments_.push_back({frame.substr(frame.size() - 1), delayedTime + 5, message});
  }
  segments_.push_back({frame, scripted.fault == "late" ? delayedTime : now, message});
  if (scripted.fault == "repeat") segments_.push_back({frame, delayedTime, ""});
}

int Connection::getReadableCount() const {
  size_t count = 0;
  for (size_t index = 0; index < segments_.size() && segments_[index].dueTime <= GetTickCount64(); index++)
    count += segments_[index].bytes.size();
  return (int)count;
}

int Connection::readBytes(uchar *bytes, int maxLength) {
  int count = std::min(maxLength, getReadableCount());
  for (int taken = 0; taken < count;) {
    Segment &first = segments_.front();
    size_t part = first.bytes.copy((char *)bytes + taken, count - taken);
    first.bytes.erase(0, part);
    taken += (int)part;
    if (!first.bytes.empty()) break;
    if (!first.completedMessage.empty() && settings.logMessages)
      Event("received").json("message", first.completedMessage);
    segments_.pop_front();
  }
  return count;
}

void Connection::waitForBytes(int count, int64 timeoutMs) {
  ulong deadline = GetTickCount64() + (ulong)timeoutMs;
  for (size_t index = 0; index < segments_.size() && getReadableCount() < count; index++)
    if (segments_[index].dueTime > GetTickCount64())
      advanceUptime(int64(std::min(segments_[index].dueTime, deadline) - GetTickCount64()));
  if (getReadableCount() < count && descriptor_ >= 0) advanceUptime(int64(deadline - GetTickCount64()));
}

}  // namespace mql

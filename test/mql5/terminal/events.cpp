// The JSON events that the terminal writes to stdout.
#include "terminal.h"

namespace mql {

Event::Event(const char *kind) : line_(Utf8String("{\"kind\":\"") + kind + "\"") {
  number("time", (double)getServerTime()).number("chart", currentChart);
}

Event::~Event() { puts((line_ + "}").c_str()); }

Event &Event::json(const char *key, const Utf8String &value) {
  line_ += Utf8String(",\"") + key + "\":" + value;
  return *this;
}

Event &Event::number(const char *key, double value) {
  char digits[32];
  snprintf(digits, sizeof digits, "%.15g", value);
  return json(key, digits);
}

// As on the wire: a JSON number up to 2^53 - 1, and a string of digits above.
Event &Event::ticket(const char *key, ulong value) {
  return value < 1ull << 53 ? json(key, std::to_string(value)) : text(key, std::to_string(value));
}

Event &Event::text(const char *key, const Utf8String &value) {
  Utf8String quoted = "\"";
  for (char each : value) {
    char escape[8];
    if ((uchar)each >= 32 && each != '"' && each != '\\') quoted += each;
    else quoted.append(escape, snprintf(escape, sizeof escape, "\\u%04x", each));
  }
  return json(key, quoted + "\"");
}

void fail(const char *reason) {
  fflush(stdout);
  fprintf(stderr, "The simulated terminal stopped the program: %s\n", reason);
  abort();
}

void *allocatePoisoned(ulong bytes) { return memset(malloc(bytes), 0xA5, bytes); }
void release(void *memory) { free(memory); }

}  // namespace mql

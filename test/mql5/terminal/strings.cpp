// Strings and conversions.
#include <charconv>
#include <ctime>

#include "terminal.h"

namespace mql {

struct string::Buffer {
  int referenceCount, capacity;
  char16_t *characters() { return (char16_t *)(this + 1); }
};

string::string(const string &other) : characters_(other.characters_), length_(other.length_), buffer_(other.buffer_) {
  if (buffer_) buffer_->referenceCount++;
}

string::~string() {
  if (buffer_ && --buffer_->referenceCount == 0) free(buffer_);
}

string &string::operator=(const string &other) {
  string copy(other);
  std::swap(buffer_, copy.buffer_);
  characters_ = copy.characters_;
  length_ = copy.length_;
  return *this;
}

string &string::operator+=(const string &suffix) {
  int length = length_ + suffix.length_;
  if (!buffer_ || buffer_->referenceCount > 1 || buffer_->capacity < length) {
    string grown;
    int capacity = 2 * length + 16;
    grown.buffer_ = new (malloc(sizeof(Buffer) + 2 * (size_t)capacity)) Buffer{1, capacity};
    grown.characters_ = grown.buffer_->characters();
    grown.length_ = length_;
    std::copy_n(characters_, length_, grown.buffer_->characters());
    *this = grown;
  }
  std::copy_n(suffix.characters_, suffix.length_, buffer_->characters() + length_);
  length_ = length;
  return *this;
}

string string::copyOf(const char16_t *characters, int length) {
  string copy;
  return copy += string(characters, length);
}

string operator+(string left, const string &right) { return left += right; }

static std::u16string_view toView(const string &text) { return {text.data(), (size_t)text.length()}; }

bool operator==(const string &left, const string &right) {
  return !left.data() == !right.data() && toView(left) == toView(right);
}

// Characters beyond the first 65,536 are not needed here.
Utf8String toUtf8(const string &text) {
  Utf8String bytes;
  for (char16_t code : toView(text)) {
    if (code >= 0x800) bytes += {char(0xE0 | code >> 12), char(0x80 | (code >> 6 & 0x3F))};
    else if (code >= 0x80) bytes += char(0xC0 | code >> 6);
    bytes += char(code < 0x80 ? code : 0x80 | (code & 0x3F));
  }
  return bytes;
}

string fromUtf8(const Utf8String &text) {
  std::u16string codeUnits;
  for (char each : text) {
    uchar byte = (uchar)each;
    if ((byte & 0xC0) == 0x80 && !codeUnits.empty()) codeUnits.back() = char16_t(codeUnits.back() << 6 | (byte & 0x3F));
    else codeUnits += char16_t(byte < 0x80 ? byte : byte & (byte < 0xE0 ? 0x1F : 0x0F));
  }
  return string::copyOf(codeUnits.data(), (int)codeUnits.size());
}

double parseNumber(const string &text) { return toUtf8(text) == "true" ? 1 : StringToDouble(text); }

int StringCompare(const string &left, const string &right) { return toView(left).compare(toView(right)); }
int StringLen(const string &text) { return text.length(); }
int StringFind(const string &text, const string &substring, int start) {
  return (int)toView(text).find(toView(substring), start);
}
string ShortToString(ushort code) { return string::copyOf((const char16_t *)&code, 1); }

ushort StringGetCharacter(const string &text, int index) {
  return index >= 0 && index < text.length() ? text.data()[index] : 0;
}

string StringSubstr(const string &text, int start, int length) {
  if (length == 0) fail("StringSubstr with length 0, which builds of the terminal read differently");
  if (start < 0 || start >= text.length()) return u""_text;
  auto part = toView(text).substr(start, length);
  return string::copyOf(part.data(), (int)part.size());
}

int StringTrimLeft(string &text) {
  int count = (int)std::min(toView(text).find_first_not_of(u" \t\r\n"), toView(text).size());
  text = string::copyOf(text.data() + count, text.length() - count);
  return count;
}

int StringTrimRight(string &text) {
  int before = text.length();
  text = string::copyOf(text.data(), int(toView(text).find_last_not_of(u" \t\r\n") + 1));
  return before - text.length();
}

// As in MQL5, the terminator is copied too, the array never shrinks, and the ANSI code page loses characters.
int StringToCharArray(string text, Array<uchar> &bytes, int start, int count, uint codepage) {
  if (count != -1) fail("StringToCharArray with a count");
  Utf8String encoded = toUtf8(text) + '\0';
  if (codepage != CP_UTF8) std::replace_if(encoded.begin(), encoded.end(), [](char c) { return c & 0x80; }, '?');
  if (bytes.size() < start + (int)encoded.size()) bytes.resize(start + (int)encoded.size());
  memcpy(bytes.data() + start, encoded.data(), encoded.size());
  return (int)encoded.size();
}

string CharArrayToString(const Array<uchar> &bytes, int start, int count, uint codepage) {
  if (count <= 0 || start + count > bytes.size()) fail("CharArrayToString outside its array");
  Utf8String encoded = Utf8String((const char *)bytes.data() + start, count).c_str();
  if (codepage != CP_UTF8) std::replace_if(encoded.begin(), encoded.end(), [](char c) { return c & 0x80; }, '?');
  return fromUtf8(encoded);
}

double StringToDouble(string text) { return strtod(toUtf8(text).c_str(), nullptr); }
string IntegerToString(int64 value) { return fromUtf8(std::to_string(value)); }

string DoubleToString(double value, int digits) {
  char text[400];
  return fromUtf8({text, std::to_chars(text, text + sizeof text, value, std::chars_format::fixed, digits).ptr});
}

double NormalizeDouble(double value, int digits) {
  double scale = std::pow(10, digits);
  return std::round(value * scale) / scale;
}

string TimeToString(datetime time, int mode) {
  Utf8String format = mode & TIME_DATE ? "%Y.%m.%d" : "";
  if (mode & (TIME_MINUTES | TIME_SECONDS))
    format += Utf8String(format.empty() ? "" : " ") + (mode & TIME_SECONDS ? "%H:%M:%S" : "%H:%M");
  time_t seconds = time;
  char text[32];
  return fromUtf8({text, strftime(text, sizeof text, format.c_str(), gmtime(&seconds))});
}

string EnumToString(ENUM_TIMEFRAMES period) {
  if (period == PERIOD_CURRENT) return u"PERIOD_CURRENT"_text;
  if (period == PERIOD_D1) return u"PERIOD_D1"_text;
  if (period == PERIOD_MN1) return u"PERIOD_MN1"_text;
  return (period < PERIOD_H1 ? u"PERIOD_M"_text : u"PERIOD_H"_text) + IntegerToString(period & 0xFF);
}

}  // namespace mql

// On Windows an import binds to the real DLL, and the terminal has no sockets of its own.
#include <windows.h>

namespace mql {

[[noreturn]] void fail(const char *reason);

void *findExport(const char *dll, const char *name) {
  void *address = (void *)GetProcAddress(LoadLibraryA(dll), name);
  if (!address) fail("an imported function does not exist");
  return address;
}

void closeConnectionsOf(int) {}

}  // namespace mql

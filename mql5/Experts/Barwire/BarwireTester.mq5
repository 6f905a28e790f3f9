// Barwire for the Strategy Tester, which blocks the terminal's own sockets. It also works on a live chart.
#property version     "1.00"
#property description "Barwire through Windows' own ws2_32.dll. Tick 'Allow DLL imports', and use local agents only."
#property description "Start the engine with 'barwire serve'."
// The tester caches results by input, and would not notice an edited strategy file.
#property tester_no_cache

#include <Barwire/WinSocket.mqh>
#include <Barwire/Expert.mqh>

// Barwire for live charts. It needs no DLL, only the engine's address on the terminal's list of allowed URLs.
#property version     "1.00"
#property description "Sends closed bars to the Barwire engine, shows its signals and, if you allow it, trades them."
#property description "Start the engine with 'barwire serve'. In the Strategy Tester, use BarwireTester."

#include <Barwire/NativeSocket.mqh>
#include <Barwire/Expert.mqh>

// Checks the simulated terminal's assumptions in a real terminal, then the connection to the engine. It never trades.
#property version     "1.00"
#property description "Checks that this terminal behaves as Barwire expects, and that it reaches the engine."
#property description "The results are in the Toolbox's Experts tab."
#property script_show_inputs

#include <Barwire/NativeSocket.mqh>
#include <Barwire/RequestClient.mqh>
#include <Barwire/Market.mqh>
#include <Barwire/ChartLock.mqh>

input string InpHost = "127.0.0.1";   // Engine's address
input int InpPort = 5555;             // Engine's port

// Returns 1 for a failure.
int Expect(const bool condition, const string description)
{
   BwLog((condition ? "ok: " : "FAILED: ") + description);
   return condition ? 0 : 1;
}

int CheckStrings()
{
   string euro = ShortToString(0x20AC);
   uchar bytes[];
   int copied = StringToCharArray("a" + euro, bytes, 0, WHOLE_ARRAY, CP_UTF8);
   int failureCount = Expect(copied == 5 && ArraySize(bytes) == 5, "StringToCharArray writes UTF-8 and a terminator");
   failureCount += Expect(copied == 5 && CharArrayToString(bytes, 0, 4, CP_UTF8) == "a" + euro,
                          "CharArrayToString reads UTF-8");
   string specialCharacters = "a\"b\\c,\"n\":7" + euro;
   string json = BwFormatObject(BwFormatStringField("t", specialCharacters) + BwFormatField("n", "-2.5e-7") +
                                BwFormatIntegerField("w", 4102444800));
   failureCount += Expect(BwReadString(json, "t") == specialCharacters, "a string round-trips through JSON");
   failureCount += Expect(MathAbs(BwReadNumber(json, "n") + 0.00000025) < 0.000000000001,
                          "StringToDouble reads exponents");
   failureCount += Expect(BwReadInteger(json, "w") == 4102444800, "a time after 2038 round-trips through JSON");
   failureCount += Expect(BwFormatDecimal(0.1 + 0.2) == "0.3" && BwFormatDecimal(100.0) == "100",
                          "DoubleToString rounds to 12 decimals");
   failureCount += Expect(BwGetTimeframeName(PERIOD_MN1) == "MN1", "EnumToString names timeframes");
   return failureCount;
}

int CheckArrays()
{
   uchar first[];
   BwAppendInteger(first, 0x010203, 3);
   uchar second[];
   BwAppendBytes(second, first, 3);
   BwAppendBytes(second, first, 2);
   int failureCount = Expect(ArraySize(second) == 5 && second[4] == 2, "ArrayCopy grows its target");
   BwRemoveFirstBytes(second, 2);
   failureCount += Expect(ArraySize(second) == 3 && second[0] == 3, "ArrayRemove shifts the remaining elements");
   ArrayRemove(second, 0, 3);
   return failureCount + Expect(ArraySize(second) == 0, "ArrayRemove can empty an array");
}

int CheckPersistentStore()
{
   g_store.Start("self-test");
   g_store.SetInteger("number", 4102444800);
   bool isStored = g_store.GetInteger("number") == 4102444800;
   g_store.SetInteger("number", 0);
   int failureCount = Expect(isStored &&
                             g_store.GetInteger("number") == 0, "global variables store and delete a number");
   g_store.SetTicket("ticket", ULONG_MAX - 2);
   failureCount += Expect(BwFormatTicketField("t", g_store.GetTicket("ticket")) == ",\"t\":\"18446744073709551613\"",
                          "a 64-bit ticket is stored and formatted exactly");
   CBwChartLock chartLock;
   chartLock.Start();
   failureCount += Expect(chartLock.TryAcquire(), "GlobalVariableSetOnCondition acquires a free lock");
   g_store.Clear();
   return failureCount;
}

int CheckMarket()
{
   datetime formingTime = iTime(Symbol(), Period(), 0);
   MqlRates bars[];
   int count = CopyRates(Symbol(), Period(), (datetime)((long)formingTime - 1), 2, bars);
   int failureCount = Expect(count == 2 && bars[0].time < bars[1].time && bars[1].time == iTime(Symbol(), Period(), 1),
                             "CopyRates by time gives closed bars, oldest first");
   datetime sessionStart = 0;
   datetime sessionEnd = 0;
   bool hasSession = SymbolInfoSessionTrade(Symbol(), WEDNESDAY, 0, sessionStart, sessionEnd);
   failureCount += Expect(hasSession && sessionStart < sessionEnd && (long)sessionEnd <= BW_SECONDS_PER_DAY,
                          "trading sessions are seconds from midnight");
   failureCount += Expect(BwCalculateTickValue(Symbol()) > 0.0, "OrderCalcProfit gives a tick value");
   ulong startMs = GetTickCount64();
   Sleep(50);
   return failureCount + Expect(GetTickCount64() - startMs >= 30, "GetTickCount64 counts milliseconds");
}

// Any reply proves the connection: before `hello`, the engine answers a `ping` with an error.
int CheckEngine()
{
   CBwRequestClient client;
   string error = "";
   if(!client.Connect(InpHost, InpPort, error))
      return Expect(false, error);
   string reply = "";
   ENUM_BW_READ_STATUS status = client.SendRequest("ping", "") ? BW_READ_PENDING : BW_READ_FAILED;
   while(status == BW_READ_PENDING && client.GetMsSinceRequest() < 5000)
      status = client.ReceiveReply(reply);
   int failureCount = Expect(status == BW_READ_COMPLETE, "the engine answers");
   failureCount += Expect(client.ReceiveReply(reply) == BW_READ_PENDING,
                          "a receive timeout leaves the connection open");
   client.Disconnect();
   return failureCount;
}

void OnStart()
{
   int failureCount = CheckStrings();
   failureCount += CheckArrays();
   failureCount += CheckPersistentStore();
   failureCount += CheckMarket();
   failureCount += CheckEngine();
   string build = "terminal build " + IntegerToString(TerminalInfoInteger(TERMINAL_BUILD));
   if(failureCount == 0)
      BwAlert("The self-test passed on " + build + ".");
   else
      BwAlert("The self-test had " + IntegerToString(failureCount) + " failure(s) on " + build +
              ". See the Experts tab.");
}

// State that must survive a restart, stored in the terminal's global variables (F3).
#include <Barwire/Terminal.mqh>

const string BW_STORE_PREFIX = "Barwire.";

// The terminal deletes a global variable four weeks after its last access.
void BwRenewGlobalVariables()
{
   for(int i = GlobalVariablesTotal() - 1; i >= 0; i--)
   {
      string name = GlobalVariableName(i);
      if(StringFind(name, BW_STORE_PREFIX) == 0)
         GlobalVariableGet(name);
   }
}

// Named numbers under one key. Nothing is cached, so all charts of a terminal read the same values.
class CBwPersistentStore
{
private:
   string m_prefix;

   void Flush() const
   {
      // Without a flush, the terminal saves global variables only on a clean exit.
      if(!BwIsTester())
         GlobalVariablesFlush();
   }

public:
   // A variable's name is limited to 63 characters, so it contains the FNV-1a hash of `key`.
   void Start(const string key)
   {
      ulong hash = 2166136261;
      for(int i = 0; i < StringLen(key); i++)
         hash = ((hash ^ StringGetCharacter(key, i)) * 16777619) & UINT_MAX;
      m_prefix = BW_STORE_PREFIX + IntegerToString((long)hash) + ".";
   }

   string GetVariableName(const string name) const { return m_prefix + name; }

   // 0 when `name` is not set.
   double Get(const string name) const
   {
      double value = 0.0;
      return GlobalVariableGet(m_prefix + name, value) ? value : 0.0;
   }

   void Set(const string name, const double value)
   {
      if(value == Get(name))
         return;
      if(value == 0.0)
         GlobalVariableDel(m_prefix + name);
      else
         GlobalVariableSet(m_prefix + name, value);
      Flush();
   }

   // Exact up to 2^53.
   long GetInteger(const string name) const             { return (long)Get(name); }
   void SetInteger(const string name, const long value) { Set(name, (double)value); }

   // A ticket has 64 bits, so it is stored as two 32-bit halves.
   ulong GetTicket(const string name) const { return ((ulong)Get(name + "High") << 32) | (ulong)Get(name + "Low"); }

   void SetTicket(const string name, const ulong ticket)
   {
      Set(name + "High", (double)(ticket >> 32));
      Set(name + "Low", (double)(ticket & UINT_MAX));
   }

   void Clear()
   {
      GlobalVariablesDeleteAll(m_prefix);
      Flush();
   }
};

// Keyed by account, symbol and magic number.
CBwPersistentStore g_store;

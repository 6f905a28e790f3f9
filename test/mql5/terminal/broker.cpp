// Fills, stops and money on a dollar account. It shares no code with src/backtest, so that each checks the other.
#include "terminal.h"

namespace mql {

// An exact half cent, such as 1.13 lots at 3.50, rounds away from zero whatever its binary representation.
static double roundMoney(double money) { return std::round(money * 100 + std::copysign(1e-7, money)) / 100; }
static double roundLots(double lots) { return std::round(lots * 1e8) / 1e8; }

int64 getClosePrice(int side) { return side > 0 ? market.bid : market.getAsk(); }

// A symbol that is not quoted in dollars has the dollar as its base, and converts at its own price.
double getPointValue(double lots, double price) {
  double inQuoteCurrency = lots * settings.contractSize * toPrice(1);
  return settings.quote == "USD" ? inQuoteCurrency : inQuoteCurrency / toPrice(price);
}

static double computeProfit(const Position &position, double lots, int64 price) {
  return position.side * ((double)price - position.entry) * getPointValue(lots, (double)price);
}

double computeEquity() {
  double sum = account.balance;
  for (auto &each : account.positions) sum += each.swap + computeProfit(each, each.lots, getClosePrice(each.side));
  return sum;
}

double computeMargin(double lots, double price) {
  return settings.leverage ? price * getPointValue(lots, price) / settings.leverage : 0;
}

double computeFreeMargin() {
  double freeMargin = computeEquity();
  for (auto &each : account.positions) freeMargin -= computeMargin(each.lots, each.entry);
  return freeMargin;
}

Position *findPosition(ulong ticket) {
  for (auto &position : account.positions)
    if (position.ticket == ticket) return &position;
  return nullptr;
}

static void recordDeal(const Order &order, const Position &position, ENUM_DEAL_ENTRY entry, int64 price, double profit,
                       double swap) {
  double commission = -roundMoney(order.lots * settings.commission);
  account.deals.push_back({++account.lastTicket, position.ticket, order.magic, getServerTime(),
                           order.side > 0 ? DEAL_TYPE_BUY : DEAL_TYPE_SELL, entry, order.reason, order.lots, price,
                           position.stop, position.take, profit, commission, swap, order.comment,
                           order.sequenceNumber});
  account.balance = roundMoney(account.balance + profit + commission + swap);
  account.hasChanged = true;
  Event("deal")
      .ticket("ticket", account.lastTicket)
      .ticket("position", position.ticket)
      .number("order", order.sequenceNumber)
      .number("magic", (double)order.magic)
      .number("side", order.side)
      .text("entry", entry == DEAL_ENTRY_IN ? "in" : "out")
      .number("lots", order.lots)
      .number("price", toPrice((double)price))
      .number("stop", toPrice((double)position.stop))
      .number("take", toPrice((double)position.take))
      .number("profit", profit)
      .number("commission", commission)
      .number("swap", swap)
      .text("comment", order.comment);
}

static void reducePosition(Position &position, const Order &order, int64 price) {
  double swap = roundMoney(position.swap * order.lots / position.lots);
  recordDeal(order, position, DEAL_ENTRY_OUT, price, roundMoney(computeProfit(position, order.lots, price)), swap);
  position.swap -= swap;
  position.lots = roundLots(position.lots - order.lots);
  if (position.lots == 0) account.positions.erase(account.positions.begin() + (&position - account.positions.data()));
}

static void increasePosition(Position *position, const Order &order, int64 price) {
  if (!position)
    position =
        &account.positions.emplace_back(Position{++account.lastTicket, 0, order.side, 0, (double)price, 0, 0, 0});
  position->entry += ((double)price - position->entry) * order.lots / (position->lots + order.lots);
  position->lots = roundLots(position->lots + order.lots);
  position->magic = order.magic;
  if (!settings.dropsStops && order.stop) position->stop = order.stop;
  if (!settings.dropsStops && order.take) position->take = order.take;
  recordDeal(order, *position, DEAL_ENTRY_IN, price, 0, 0);
}

// A netting account ignores order.position: the worst case for a duplicate close.
void executeOrder(const Order &order) {
  int64 price = getClosePrice(-order.side) + order.side * (int64)settings.slippage;
  Position *position = findPosition(order.position);
  if (!settings.hedging && !account.positions.empty()) position = &account.positions[0];
  if (settings.hedging && order.position && !position) return;
  if (!position || position->side == order.side) {
    Order part = order;
    part.lots = roundLots(order.lots / settings.ticketsPerFill);
    for (int index = 0; index < settings.ticketsPerFill; index++)
      increasePosition(settings.hedging || account.positions.empty() ? position : &account.positions[0], part, price);
    return;
  }
  Order closing = order, remainder = order;
  closing.lots = std::min(order.lots, position->lots);
  remainder.lots = roundLots(order.lots - closing.lots);
  reducePosition(*position, closing, price);
  if (remainder.lots > 0 && !settings.hedging) increasePosition(nullptr, remainder, price);
}

static void closePosition(Position &position, int64 price, ENUM_DEAL_REASON reason, const Utf8String &comment) {
  int64 magic = reason == DEAL_REASON_CLIENT ? 0 : position.magic;
  reducePosition(position, {-position.side, position.lots, position.ticket, magic, 0, 0, reason, comment}, price);
}

void closeAll(ENUM_DEAL_REASON reason, const Utf8String &comment) {
  while (!account.positions.empty())
    closePosition(account.positions[0], getClosePrice(account.positions[0].side), reason, comment);
}

void deposit(double money) {
  account.balance += money;
  account.deals.push_back({++account.lastTicket, 0, 0, getServerTime(), DEAL_TYPE_BALANCE, DEAL_ENTRY_IN,
                           DEAL_REASON_CLIENT, 0, 0, 0, 0, money, 0, 0, ""});
}

// A charge has DEAL_ENTRY_IN, the enumeration's zero value.
void chargePosition(double money) {
  deposit(-money);
  account.deals.back().type = DEAL_TYPE_CHARGE;
  account.deals.back().position = account.positions.at(0).ticket;
}

// The broker's own pair of deals, at the entry price and without a magic number.
void reopenPosition(ENUM_DEAL_REASON reason) {
  const Position &position = account.positions.at(0);
  for (int side : {-position.side, position.side})
    recordDeal({side, position.lots, position.ticket, 0, 0, 0, reason, ""}, position,
               side == position.side ? DEAL_ENTRY_IN : DEAL_ENTRY_OUT, (int64)position.entry, 0, 0);
}

void chargeSwaps(datetime from, datetime to) {
  int nights = 0;
  for (int64 day = from / DAY; day < to / DAY; day++) nights += SWAP_MULTIPLIERS[(day + 4) % 7];
  for (auto &each : account.positions) {
    double points = each.side > 0 ? settings.swapLong : settings.swapShort;
    each.swap = roundMoney(each.swap + nights * (points * getPointValue(each.lots, (double)market.bid)));
  }
}

// A stop-loss slips only on a gap. A take-profit always fills at its level.
void triggerStops(bool isGap) {
  for (size_t index = account.positions.size(); index-- > 0;) {
    Position &each = account.positions[index];
    int64 quote = getClosePrice(each.side);
    if (each.stop && each.side * (quote - each.stop) <= 0)
      closePosition(each, isGap ? quote : each.stop, DEAL_REASON_SL, "[sl]");
    else if (each.take && each.side * (quote - each.take) >= 0) closePosition(each, each.take, DEAL_REASON_TP, "[tp]");
  }
}

}  // namespace mql

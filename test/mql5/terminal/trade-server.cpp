// OrderSend: the checks of a trade server, and the responses that a test scripts.
#include "terminal.h"

namespace mql {

struct ScriptedResponse {
  uint retcode;
  int executeAfter;      // seconds, or -1 for never
  Utf8String operation;  // "open", "close" or "stops", or "" for any request
};
static std::deque<ScriptedResponse> scriptedResponses;
static int requestCount = 0;

void scriptResponse(uint retcode, int executeAfter, const Utf8String &operation) {
  if (retcode == 0) scriptedResponses.clear();
  else scriptedResponses.push_back({retcode, executeAfter, operation});
}

void executeDelayedOrders() {
  while (!delayedOrders.empty() && delayedOrders[0].dueTime <= TimeGMT()) {
    executeOrder(delayedOrders[0].order);
    delayedOrders.erase(delayedOrders.begin());
  }
}

static bool isMultipleOf(double value, double unit) {
  return std::fabs(value / unit - std::round(value / unit)) < 1e-6;
}

static bool isMarketOpen() {
  return getServerTime() % DAY >= settings.sessionStart &&
         getServerTime() < market.bars[market.currentIndex].time + getBarSeconds();
}

// `direction` is 1 if `level` must be above the closing price, and -1 if below.
static bool isValidLevel(double level, int side, int direction) {
  int64 distance = direction * (toPoints(level) - getClosePrice(side));
  return level == 0 ||
         (isMultipleOf(level, toPrice(settings.tickPoints)) && distance > 0 && distance >= settings.stopsLevel);
}

static bool isFrozen(const Position &position) {
  auto isNear = [&](int64 level) {
    return level && std::llabs(level - getClosePrice(position.side)) <= settings.freezeLevel;
  };
  return settings.freezeLevel > 0 && (isNear(position.stop) || isNear(position.take));
}

static bool isFillingAccepted(ENUM_ORDER_TYPE_FILLING filling) {
  int accepted = int(settings.acceptedFilling ? settings.acceptedFilling : settings.filling);
  return accepted == 0 ? filling == ORDER_FILLING_RETURN : accepted & 1 << filling;
}

static uint validateRequest(const MqlTradeRequest &request, int side) {
  Position *position = findPosition(request.position);
  if (!settings.algoTrading) return TRADE_RETCODE_CLIENT_DISABLES_AT;
  if (!settings.connected) return TRADE_RETCODE_CONNECTION;
  if (toUtf8(request.symbol) != settings.symbol || request.comment.length() > 31) return TRADE_RETCODE_INVALID;
  if (!isMarketOpen()) return TRADE_RETCODE_MARKET_CLOSED;
  if (request.position && !position && (settings.hedging || request.action == TRADE_ACTION_SLTP))
    return TRADE_RETCODE_POSITION_CLOSED;
  if (position && isFrozen(*position)) return TRADE_RETCODE_FROZEN;
  if (request.action == TRADE_ACTION_SLTP) {
    if (!position) return TRADE_RETCODE_INVALID;
    side = position->side;
  }
  bool keepsTake = position && toPoints(request.tp) == position->take;
  if (!isValidLevel(request.sl, side, -side) || !(keepsTake || isValidLevel(request.tp, side, side)))
    return TRADE_RETCODE_INVALID_STOPS;
  if (request.action == TRADE_ACTION_SLTP) return TRADE_RETCODE_DONE;
  if (request.action != TRADE_ACTION_DEAL) return TRADE_RETCODE_INVALID;
  if (settings.refusesStops && (request.sl || request.tp)) return TRADE_RETCODE_INVALID_STOPS;
  if (!isFillingAccepted(request.type_filling)) return TRADE_RETCODE_INVALID_FILL;
  if (request.volume <= 0 || request.volume > 100 || !isMultipleOf(request.volume, settings.volumeStep))
    return TRADE_RETCODE_INVALID_VOLUME;
  if (position && request.volume > position->lots) return TRADE_RETCODE_INVALID_CLOSE_VOLUME;
  if ((ulong)std::llabs(toPoints(request.price) - getClosePrice(-side)) > request.deviation)
    return TRADE_RETCODE_REQUOTE;
  if (!request.position && settings.leverage &&
      computeMargin(request.volume, (double)getClosePrice(-side)) > computeFreeMargin())
    return TRADE_RETCODE_NO_MONEY;
  return TRADE_RETCODE_DONE;
}

static void applyRequest(const MqlTradeRequest &request, int side, ScriptedResponse response) {
  Order order{side,
              request.volume,
              request.position,
              (int64)request.magic,
              toPoints(request.sl),
              toPoints(request.tp),
              DEAL_REASON_EXPERT,
              toUtf8(request.comment),
              requestCount};
  if (request.action == TRADE_ACTION_SLTP) {
    findPosition(order.position)->stop = order.stop;
    findPosition(order.position)->take = order.take;
    account.hasChanged = true;
    return;
  }
  if (response.retcode == TRADE_RETCODE_DONE_PARTIAL)
    order.lots = std::ceil(order.lots / settings.volumeStep / 2 - 1e-9) * settings.volumeStep;
  if (response.executeAfter == 0) return executeOrder(order);
  delayedOrders.push_back({order, TimeGMT() + response.executeAfter, response.retcode == TRADE_RETCODE_PLACED});
  std::stable_sort(delayedOrders.begin(), delayedOrders.end(), [](auto &a, auto &b) { return a.dueTime < b.dueTime; });
}

bool OrderSend(MqlTradeRequest &request, MqlTradeResult &result) {
  int side = request.type == ORDER_TYPE_BUY ? 1 : -1;
  Utf8String operation = request.action == TRADE_ACTION_SLTP ? "stops" : request.position ? "close" : "open";
  ScriptedResponse response{validateRequest(request, side), 0, operation};
  auto scripted = std::find_if(scriptedResponses.begin(), scriptedResponses.end(),
                               [&](auto &each) { return each.operation.empty() || each.operation == operation; });
  if (response.retcode != TRADE_RETCODE_DONE) response.executeAfter = -1;
  else if (scripted != scriptedResponses.end()) response = *scripted, scriptedResponses.erase(scripted);
  Event("request")
      .number("order", ++requestCount)
      .text("job", operation)
      .ticket("position", request.position)
      .number("executeAfter", response.executeAfter)
      .number("side", side)
      .number("lots", request.volume)
      .number("stop", request.sl)
      .number("take", request.tp)
      .number("filling", request.type_filling)
      .number("retcode", response.retcode);
  if (response.executeAfter >= 0) applyRequest(request, side, response);
  if (!settings.omitsRetcode) result.retcode = response.retcode;
  return response.retcode >= TRADE_RETCODE_PLACED && response.retcode <= TRADE_RETCODE_DONE_PARTIAL;
}

}  // namespace mql

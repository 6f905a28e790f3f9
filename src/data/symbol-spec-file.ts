import { InputError, getErrorMessage } from '../common/errors.ts';
import { SWAP_MODES, type SymbolSpec } from '../market/symbol-spec.ts';
import { readTextFile } from '../io/text-file.ts';

const RULES = {
  positive: ['a number above 0', (value: number) => value > 0],
  count: ['an integer, 0 or more', (value: number) => Number.isInteger(value) && value >= 0],
  digits: ['an integer from 0 to 8', (value: number) => Number.isInteger(value) && value >= 0 && value <= 8],
  any: ['a number', () => true],
} as const;

/** By `SYMBOL_TRADE_CALC_MODE`: forex, CFDs and shares, and then futures. Bonds follow neither formula. */
const PROFIT_MODES = new Map<number | undefined, SymbolSpec['profitMode']>([
  ...[0, 2, 3, 4, 5, 32].map((mode) => [mode, 'contract'] as const),
  ...[1, 33, 34].map((mode) => [mode, 'tick-value'] as const),
]);

const WEEKDAYS = ['sunday', 'monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday'];

/** Reads the JSON of the export script, or of the Python package's `symbol_info(name)._asdict()`. */
export function readSymbolSpec(path: string): { name: string | undefined; spec: SymbolSpec } {
  const createError = (cause: string): InputError =>
    new InputError(`${path}: ${cause}. Run the BarwireExport script on a chart of the symbol to create a valid one.`, {
      code: 'invalid-spec',
    });
  const json = readTextFile(path);
  let info: Record<string, unknown>;
  try {
    info = Object(JSON.parse(json)) as Record<string, unknown>;
  } catch (error) {
    throw createError(`it is not JSON (${getErrorMessage(error)})`);
  }
  const readRequired = (key: string, rule: keyof typeof RULES): number => {
    const value = typeof info[key] === 'string' && info[key].trim() ? Number(info[key]) : info[key];
    const [expected, isValid] = RULES[rule];
    if (typeof value === 'number' && Number.isFinite(value) && isValid(value)) return value;
    const actual = info[key] === undefined ? 'is missing' : `is ${JSON.stringify(info[key]).slice(0, 40)}`;
    throw createError(`"${key}" ${actual}, and must be ${expected}`);
  };
  const readOptional = (key: string, rule: keyof typeof RULES): number | undefined =>
    info[key] === undefined || info[key] === null ? undefined : readRequired(key, rule);
  const readText = (key: string): string | undefined =>
    (typeof info[key] === 'string' && info[key].trim()) || undefined;

  const swapMode = readOptional('swap_mode', 'count');
  if (swapMode !== undefined && swapMode >= SWAP_MODES.length) {
    throw createError(`"swap_mode" is ${swapMode}, which is none of MT5's swap modes`);
  }
  const swapMultipliers = WEEKDAYS.map((day) => readOptional(`swap_${day}`, 'any'));
  const spec: SymbolSpec = {
    digits: readRequired('digits', 'count'),
    point: readRequired('point', 'positive'),
    tickSize: readRequired('trade_tick_size', 'positive'),
    tickValue: readRequired('trade_tick_value', 'positive'),
    contractSize: readRequired('trade_contract_size', 'positive'),
    volumeMin: readRequired('volume_min', 'positive'),
    volumeStep: readRequired('volume_step', 'positive'),
    volumeMax: readRequired('volume_max', 'positive'),
    stopsLevel: readOptional('trade_stops_level', 'count') ?? 0,
    profitMode: PROFIT_MODES.get(readOptional('trade_calc_mode', 'count')),
    currencyBase: readText('currency_base'),
    currencyProfit: readText('currency_profit'),
    currencyMargin: readText('currency_margin'),
    currencyAccount: readText('account_currency'),
    currencyDigits: readOptional('account_currency_digits', 'digits'),
    swapMode: swapMode === undefined ? undefined : SWAP_MODES[swapMode],
    swapLong: readOptional('swap_long', 'any'),
    swapShort: readOptional('swap_short', 'any'),
    swapTripleDay: readOptional('swap_rollover3days', 'count'),
    // A server without a multiplier for each day reports zeros.
    swapMultipliers:
      swapMultipliers.every((value) => value !== undefined) && swapMultipliers.some(Boolean)
        ? swapMultipliers
        : undefined,
  };
  if (Math.abs(spec.point * 10 ** spec.digits - 1) > 1e-6) {
    throw createError(`"point" ${spec.point} does not match "digits" ${spec.digits}`);
  }
  return { name: readText('name'), spec };
}

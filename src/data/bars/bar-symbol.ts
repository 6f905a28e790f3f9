import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { getPairName, findStandardSymbol, type StandardSymbol } from '../../market/standard-symbols.ts';
import type { SymbolSpec } from '../../market/symbol-spec.ts';
import type { CsvFile } from '../csv/csv-file.ts';
import { readSymbolSpec } from '../symbol-spec-file.ts';
import { peekTextFile } from '../../io/text-file.ts';
import type { BarColumns } from './bar-columns.ts';

export interface SymbolOptions {
  symbol?: string;
  /** The path of a specification. By default, the bar file's own with `.json`, if that is one. */
  symbolSpec?: string;
  digits?: number;
  /** Units in one lot, for a symbol without a specification. */
  contractSize?: number;
}

/** What is known of the symbol before any price is read. */
export interface NamedSymbol {
  name: string;
  standard?: StandardSymbol;
  broker?: { path: string; spec: SymbolSpec };
}

const TIMEFRAME = 'M\\d\\d?|H\\d\\d?|D1|W1|MN1|Daily|Weekly|Monthly';
const TIMEFRAME_SUFFIX = new RegExp(`[_ ,-]?(${TIMEFRAME})([_ ,.-].*)?$|[ ,].*`);
/** A chart's File > Save joins the two, as in `EURUSDDaily`, and the timeframe would be parsed as a broker's suffix. */
const JOINED_TIMEFRAME = new RegExp(`(?=(${TIMEFRAME})(?![a-z]))`, 'i');

/** Such as `US30` or `#AAPL`, as opposed to an arbitrary file name. */
const TICKER = /^\W*[A-Z][A-Z\d]{2}/;

/** Whether either name holds the other's first word, as `US30.cash` and `#US30` do. */
function haveCommonWord(...names: [string, string]): boolean {
  const [first, second] = names.map((name) => name.toUpperCase().match(/[A-Z\d]+/g) ?? ['']);
  return first.join('').includes(second[0]) || second.join('').includes(first[0]);
}

/** Ignores any broker prefix or suffix, even one that makes the contract ambiguous. */
function isNameOf(standard: StandardSymbol, name: string): boolean {
  const normalized = name.toUpperCase().replace(/^\W*GOLD/, 'XAUUSD');
  return normalized.replace(/[/_ -]/g, '').includes(standard.base + standard.quote);
}

const removeExtension = (path: string): string =>
  path.replace(/(\.(csv|tsv|txt))?\.(gz|zip)$|(?<=[^\\/])\.[^.\\/]*$/i, '');

/** The file beside the bars may be something else, such as a result that the user has saved there. */
function findSidecarSpec(path: string): string | undefined {
  const sidecarPath = `${removeExtension(path)}.json`;
  return existsSync(sidecarPath) && /"trade_(tick|contract)_/.test(peekTextFile(sidecarPath, Infinity))
    ? sidecarPath
    : undefined;
}

export function identifySymbol(file: CsvFile, columns: BarColumns, options: SymbolOptions): NamedSymbol {
  const stem = basename(removeExtension(file.path));
  const explicitName = options.symbol ?? (columns.symbol === undefined ? undefined : file.sample[0][columns.symbol]);
  const standard = explicitName
    ? findStandardSymbol(explicitName)
    : (findStandardSymbol(stem) ?? findStandardSymbol(stem.replace(JOINED_TIMEFRAME, '.')));
  const name = explicitName || (getPairName(standard) ?? (stem.replace(TIMEFRAME_SUFFIX, '') || stem));
  const path = options.symbolSpec ?? findSidecarSpec(file.path);
  if (path === undefined) return { name, standard };

  const { name: specName = name, spec } = readSymbolSpec(path);
  // A sidecar specification was exported with the bars, even if both were renamed since.
  const isMismatch = standard
    ? !isNameOf(standard, specName)
    : options.symbolSpec !== undefined && TICKER.test(name) && !haveCommonWord(name, specName);
  if (isMismatch) {
    const message = `it holds ${name}, but ${path} describes ${specName}. If they are one, pass --symbol ${specName}.`;
    throw file.createError('spec-mismatch', message);
  }
  if (!options.symbolSpec) file.notes.push(`The symbol's specification is from ${basename(path)}, beside the bars.`);
  return { name: options.symbol ?? specName, standard: findStandardSymbol(specName), broker: { path, spec } };
}

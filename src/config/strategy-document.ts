import { isMap, isNode, isScalar, isSeq, LineCounter, type Document, type Pair, type YAMLMap } from 'yaml';
import { InputError, getErrorMessage } from '../common/errors.ts';
import type { SettingLocator } from '../strategy/schema.ts';
import { isSettings, type Settings } from '../strategy/validation/schema-traversal.ts';
import { readTextFile } from '../io/text-file.ts';
import { parseYaml } from './yaml-document.ts';

/** The pairs of each visited map by key, so that locating every key takes linear time. */
type PairIndex = Map<YAMLMap, Map<string, Pair>>;

const INVALID_YAML = { code: 'invalid-yaml' };
const HINTS: Record<string, string> = {
  TAB_AS_INDENT: 'Indent with spaces.',
  DUPLICATE_KEY: 'Keep one of the two.',
  BAD_DQ_ESCAPE: 'Put text with a backslash in single quotes.',
  MULTIPLE_DOCS: 'Keep one strategy a file.',
};

/** A strategy file's unvalidated settings, and a function that returns the location of each. */
export function readStrategyDocument(path: string): { settings: Settings; locate: SettingLocator } {
  const lineCounter = new LineCounter();
  const { document, errors } = parseYaml(readTextFile(path), lineCounter);
  const formatLocation = (offset: number): string => `${path} line ${lineCounter.linePos(offset).line}`;
  const [error] = errors;
  if (error) {
    const hint = HINTS[error.code] ?? 'Check the indentation, and that a space follows each colon.';
    throw new InputError(`${formatLocation(error.pos[0])}: ${error.message}. ${hint}`, INVALID_YAML);
  }
  const pairsByMap: PairIndex = new Map();
  const locate: SettingLocator = (keys) => formatLocation(findOffset(document.contents, keys, pairsByMap) ?? 0);
  return { settings: toSettings(document, path), locate };
}

function toSettings(document: Document, path: string): Settings {
  let settings: unknown;
  try {
    settings = document.toJS();
    // An alias can make a setting contain itself.
    JSON.stringify(settings);
  } catch (error) {
    throw new InputError(
      `${path}: ${getErrorMessage(error).split('\n')[0]}. Check its & and * references.`,
      INVALID_YAML,
    );
  }
  if (isSettings(settings)) return settings;
  const description = settings === null ? 'is empty' : 'is not a list of settings';
  throw new InputError(`${path} ${description}. Write one setting a line, as in "thresholdOpen: 20".`, INVALID_YAML);
}

/** The source offset of the deepest of `keys` that is present. */
function findOffset(node: unknown, [key, ...nestedKeys]: readonly string[], pairsByMap: PairIndex): number | undefined {
  const indexPairs = ({ items }: YAMLMap): Map<string, Pair> =>
    new Map(items.map((item) => [String(isScalar(item.key) && item.key.value), item]));
  const pair = isMap(node) ? pairsByMap.getOrInsertComputed(node, indexPairs).get(key) : undefined;
  const item = isSeq(node) ? node.items[Number(key)] : undefined;
  const start = pair?.key ?? item;
  if (!isNode(start)) return undefined;
  return findOffset(pair ? pair.value : item, nestedKeys, pairsByMap) ?? start.range?.[0];
}

import { resolve } from 'node:path';
import { isSettings, type Settings } from '../strategy/validation/schema-traversal.ts';
import { readBlackouts } from '../data/blackouts.ts';
import { readWeights } from './weights-file.ts';

// A strategy document references files in three settings: a plugin's module, saved weights, and blackouts.

function listModels(document: Settings): Settings[] {
  return isSettings(document.models) ? Object.values(document.models).filter(isSettings) : [];
}

function listReferences(document: Settings): { group: Settings; key: string; file: string }[] {
  const locations: [unknown, string][] = [
    [document.pretrained, 'file'],
    [document.limits, 'blackouts'],
    ...listModels(document).map((model): [unknown, string] => [model, 'module']),
  ];
  return locations.flatMap(([group, key]) =>
    isSettings(group) && typeof group[key] === 'string' && group[key] !== 'none'
      ? [{ group, key, file: group[key] }]
      : [],
  );
}

/** Every file that a document names. Text in a plugin's options counts, since the plugin may open it. */
export function listReferencedFiles(document: Settings): string[] {
  const collectStrings = (value: unknown): string[] =>
    typeof value === 'string'
      ? [value]
      : typeof value === 'object'
        ? Object.values(value ?? {}).flatMap(collectStrings)
        : [];
  return [
    ...listReferences(document).map(({ file }) => file),
    ...listModels(document).flatMap((model) => collectStrings(model.options)),
  ];
}

/** A copy whose relative paths are made absolute, against `directory`. */
export function resolveFilePaths(document: Settings, directory: string): Settings {
  const copy = structuredClone(document);
  for (const { group, key, file } of listReferences(copy)) group[key] = resolve(directory, file);
  return copy;
}

/** A copy with weights and blackouts read in, so that the journal keeps what a run really used. */
export function inlineFiles(document: Settings): Settings {
  const { pretrained, limits } = document;
  const copy = { ...document };
  if (isSettings(pretrained) && typeof pretrained.file === 'string') {
    const { file, ...rest } = pretrained;
    copy.pretrained = { ...rest, weights: readWeights(file) };
  }
  if (isSettings(limits) && typeof limits.blackouts === 'string') {
    copy.limits = { ...limits, blackouts: limits.blackouts === 'none' ? [] : readBlackouts(limits.blackouts) };
  }
  return copy;
}

import { existsSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';

const FIXTURE_DIRECTORY = resolve(import.meta.dirname, '../../../shared/data');

/** The path of a real data file, or undefined, with a notice, where it is absent. */
export function findFixturePath(name: string): string | undefined {
  const path = join(FIXTURE_DIRECTORY, name);
  if (existsSync(path)) return path;
  console.warn(`Skipping the tests that need ../shared/data/${name}: the file does not exist.`);
  return undefined;
}

/** The path of a program, or undefined, with a notice, where it is absent. Under CI=true its absence fails. */
export function findExecutable(name: string, extraDirectories: string[] = []): string | undefined {
  const directories = [...extraDirectories, ...(process.env.PATH ?? '').split(delimiter)];
  const path = directories.map((directory) => join(directory, name)).find((candidate) => existsSync(candidate));
  if (path) return path;
  if (process.env.CI === 'true') throw new Error(`${name} is not installed, and CI must not skip its tests.`);
  console.warn(`Skipping the tests that need ${name}: it is not installed.`);
  return undefined;
}

import { existsSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import {
  findEnginePassword,
  generateSecret,
  getEnginePasswordPath,
  readSecretFile,
  writeSecretFile,
} from '../bridge/secrets.ts';
import type { Terminal } from './find-terminals.ts';
import { joinIgnoringCase, listPaths } from './windows-paths.ts';

/** The file that the EA reads. All of a user's terminals share it, portable ones too. */
function getTerminalPasswordPath({ dataDirectory, programDirectory, winePrefix }: Terminal): string {
  const profiles = winePrefix ? listPaths(joinIgnoringCase(winePrefix, 'drive_c', 'users')) : [];
  const roamingDirectories = winePrefix
    ? profiles.filter((path) => basename(path) !== 'Public').map((path) => joinIgnoringCase(path, 'AppData', 'Roaming'))
    : [process.env.APPDATA ?? []].flat();
  const roots = roamingDirectories.map((directory) => joinIgnoringCase(directory, 'MetaQuotes', 'Terminal'));
  const portableRoot = programDirectory === dataDirectory && (roots.find((root) => existsSync(root)) ?? roots[0]);
  return joinIgnoringCase(portableRoot || dirname(dataDirectory), 'Common', 'Files', 'barwire-password.txt');
}

export function listTerminalPasswordPaths(terminals: Terminal[]): string[] {
  return [...new Set(terminals.map(getTerminalPasswordPath))];
}

export function describePasswordMismatch(terminalPath: string, engineSource: string): string {
  return (
    `The EA's password in ${terminalPath} differs from the engine's in ${engineSource}. ` +
    'Make them equal, or delete the first file and run "barwire install".'
  );
}

/**
 * Writes one password to each side that has none: the engine's, else a terminal's, else a new one. No existing
 * password is replaced. Returns the files written, and a message for each terminal whose password differs.
 */
export function installPassword(
  terminals: Terminal[],
  dataDirectory: string,
): { writtenPaths: string[]; mismatches: string[] } {
  const terminalPaths = listTerminalPasswordPaths(terminals);
  const enginePath = getEnginePasswordPath(dataDirectory);
  const enginePassword = findEnginePassword(dataDirectory);
  const password = enginePassword?.value ?? terminalPaths.map(readSecretFile).find(Boolean) ?? generateSecret();
  const writtenPaths = terminalPaths.filter((path) => !readSecretFile(path));
  // The engine's file goes last: if a terminal's cannot be written, the engine must not start to reject its EA.
  if (!enginePassword) writtenPaths.push(enginePath);
  for (const path of writtenPaths) writeSecretFile(path, password);
  const mismatches = terminalPaths
    .filter((path) => readSecretFile(path) !== password)
    .map((path) => describePasswordMismatch(path, enginePassword?.source ?? enginePath));
  return { writtenPaths, mismatches };
}

import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

/** Empty if `directory` is missing or unreadable. */
function listNames(directory: string): string[] {
  try {
    return readdirSync(directory).sort();
  } catch {
    return [];
  }
}

export function listPaths(directory: string): string[] {
  return listNames(directory).map((name) => join(directory, name));
}

/** Joins as Windows would resolve: under Wine, `config` and `Config` are one directory on a case-sensitive disk. */
export function joinIgnoringCase(directory: string, ...names: string[]): string {
  return names.reduce((path, name) => {
    if (existsSync(join(path, name))) return join(path, name);
    return join(path, listNames(path).find((entry) => entry.toLowerCase() === name.toLowerCase()) ?? name);
  }, directory);
}

/** The Wine prefix that holds `path`. */
export function getWinePrefix(path: string): string | undefined {
  return process.platform === 'win32' ? undefined : /^(.*)\/drive_c(\/|$)/.exec(path)?.[1];
}

/** Where a path that a Windows program wrote, such as `C:\Program Files`, is on this machine. */
export function toLocalPath(windowsPath: string, winePrefix?: string): string {
  const [drive, ...names] = windowsPath.split('\\');
  if (winePrefix === undefined || !/^[a-z]:$/i.test(drive)) return windowsPath;
  return joinIgnoringCase(winePrefix, ...(/^c/i.test(drive) ? ['drive_c'] : ['dosdevices', drive]), ...names);
}

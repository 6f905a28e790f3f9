import { existsSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { InputError } from '../common/errors.ts';
import { removeFile, writeOutputFile } from '../io/output-file.ts';
import { backUpFile } from './backup.ts';

/** The paths of Node, the command line's entry point, and the data directory. */
export interface LaunchConfig {
  node: string;
  barwire: string;
  dataDirectory: string;
}

/** The script in the user's Startup folder, which Windows runs at log-on and which needs no administrator. */
function getAutostartPath(): string {
  const { APPDATA } = process.env;
  if (!APPDATA) {
    throw new InputError('Starting at log-on is for Windows. On Linux use a systemd unit: see docs/install.md.', {
      code: 'unsupported-platform',
    });
  }
  return join(APPDATA, 'Microsoft', 'Windows', 'Start Menu', 'Programs', 'Startup', 'Barwire.cmd');
}

/** Between quotes cmd.exe gives meaning to nothing but `%`, and no path can hold a quote. */
const quoteForCmd = (path: string): string => `"${path.replaceAll('%', '%%').replace(/\\$/, '\\.')}"`;

export function createAutostartScript({ node, barwire, dataDirectory }: LaunchConfig): string {
  const lines = [
    '@echo off',
    'rem Starts the Barwire engine at log-on. "barwire install --no-autostart" removes this file.',
    'setlocal DisableDelayedExpansion',
    // The paths are in UTF-8, since a user's name may have any letters.
    'chcp 65001 >nul',
    'title Barwire engine',
    ':start',
    `${quoteForCmd(node)} ${quoteForCmd(barwire)} --data ${quoteForCmd(dataDirectory)} serve`,
    // A crash has a negative code, which "if errorlevel 1" would take for success.
    'if "%errorlevel%"=="0" exit /b 0',
    'echo The engine stopped with an error. It starts again in 30 seconds; close this window to give up.',
    'timeout /t 30 >nul',
    'goto start',
  ];
  return `${lines.join('\r\n')}\r\n`;
}

/** Writes the script. One that differs, perhaps by options that the user has added, is first copied to `backup`. */
export function enableAutostart(launchConfig: LaunchConfig): { path: string; backup?: string } {
  const path = getAutostartPath();
  if (/[\\/]_npx[\\/]/.test(launchConfig.barwire)) {
    throw new InputError("This copy of Barwire is in npx's cache, which does not last. Install it with npm first.", {
      code: 'temporary-install',
    });
  }
  const backup = backUpChangedScript(launchConfig);
  writeOutputFile(path, createAutostartScript(launchConfig), []);
  return { path, backup };
}

export function disableAutostart(launchConfig: LaunchConfig): { path: string; backup?: string } {
  const path = getAutostartPath();
  const backup = backUpChangedScript(launchConfig);
  removeFile(path);
  return { path, backup };
}

/** The copy goes to the data directory, since Windows opens whatever is in the Startup folder. */
function backUpChangedScript(launchConfig: LaunchConfig): string | undefined {
  const path = getAutostartPath();
  if (!existsSync(path) || readFileSync(path, 'utf8') === createAutostartScript(launchConfig)) return undefined;
  return backUpFile(path, join(launchConfig.dataDirectory, basename(path)));
}

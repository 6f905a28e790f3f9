import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { runBarwire, createTempDirectory } from '../support/cli.ts';

export function writeTestFile(path, content = '') {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

export const encodeUtf16 = (text) => Buffer.from(`\uFEFF${text}`, 'utf16le');

/** A user's directories, all in a temporary one, so that no test can find a real terminal. */
export function createMockMachine(home = join(createTempDirectory(), 'Zoë & Co')) {
  const env = {
    HOME: home,
    USERPROFILE: home,
    APPDATA: join(home, 'AppData', 'Roaming'),
    PROGRAMFILES: join(home, 'Program Files'),
    // Windows sets PROGRAMFILES anew from this for each process.
    PROGRAMW6432: join(home, 'Program Files'),
    WINEPREFIX: '',
    BARWIRE_PASSWORD: '',
  };
  const data = createTempDirectory();
  return {
    home,
    env,
    data,
    run: (args, extraEnv = {}) => runBarwire(args, { data, env: { ...env, ...extraEnv } }),

    /** A terminal as Windows lays it out. Returns its data directory. */
    addTerminal(name, mql = 'MQL5') {
      const dataDirectory = join(env.APPDATA, 'MetaQuotes', 'Terminal', Buffer.from(name).toString('hex'));
      writeTestFile(join(env.PROGRAMFILES, name, 'terminal64.exe'));
      writeTestFile(join(dataDirectory, 'origin.txt'), encodeUtf16(join(env.PROGRAMFILES, name)));
      mkdirSync(join(dataDirectory, mql, 'Experts'), { recursive: true });
      return dataDirectory;
    },
  };
}

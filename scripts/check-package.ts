// Installs a copy of the package in each documented way, with each supported npm, and uses it there.
// Arguments select among the installation methods.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, mkdtempDisposableSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';

const CHECKOUT = dirname(import.meta.dirname);
const IS_WINDOWS = process.platform === 'win32';
const NPM_VERSIONS = [11, 12];
const NPM_FLAGS = ['--no-audit', '--no-fund', '--prefer-offline'];
const TIMEOUT_MS = 600_000;
const SHIPPED = /^((bin|dist|config|mql5|docs|examples)\/|(package\.json|README\.md|CHANGELOG\.md|LICENSE)$)/;

const CONSUMER = `
import { backtest, loadStrategy, madeUpBars, forecastAll, readBarFile, type Strategy } from 'barwire';

const strategy: Strategy = loadStrategy('default');
const { tables } = await forecastAll(strategy, madeUpBars({ count: 500, seed: 1 }));
export const rows: number = tables[0].length;
if (rows !== 500 || typeof backtest !== 'function') throw new Error('The library does not work.');
// @ts-expect-error A path is a string, which shows that the types are more than "any".
export const misuse = () => readBarFile(1);
`;

type RunNpm = (cwd: string, ...args: string[]) => string;

// The space checks that paths are quoted.
using workspace = mkdtempDisposableSync(join(tmpdir(), 'barwire package '));
// npm puts the checkout's tools on PATH, where they would hide a missing dependency.
const PATH = (process.env.PATH ?? '').split(delimiter).filter((entry) => !entry.includes('node_modules'));
const env = { ...process.env, PATH: PATH.join(delimiter), BARWIRE_DATA: join(workspace.path, 'data') };

function runProgram(cwd: string, program: string, ...args: string[]): string {
  return execFileSync(program, args, { cwd, env, encoding: 'utf8', stdio: 'pipe', timeout: TIMEOUT_MS });
}

function createDirectory(): string {
  return mkdtempSync(join(workspace.path, 'directory-'));
}

function createProject(): string {
  const project = createDirectory();
  writeFileSync(join(project, 'package.json'), '{ "private": true, "type": "module" }');
  return project;
}

/** Runs npm's script and not its launcher, which on Windows is a batch file that needs a shell. */
function createNpmRunner(parentDirectory: string): RunNpm {
  const script = join(parentDirectory, 'node_modules/npm/bin/npm-cli.js');
  return (cwd, ...args) => runProgram(cwd, process.execPath, script, ...args, ...NPM_FLAGS);
}

function installNpm(version: number): RunNpm {
  const nodeDirectory = dirname(process.execPath);
  const project = createProject();
  createNpmRunner(IS_WINDOWS ? nodeDirectory : join(nodeDirectory, '../lib'))(project, 'install', `npm@${version}`);
  return createNpmRunner(project);
}

/** Commits the checkout's current files, uncommitted changes included, to a new repository. */
function copyCheckout(repository: string): void {
  const names = runProgram(CHECKOUT, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
  for (const name of names.split('\0').filter((each) => each && existsSync(join(CHECKOUT, each)))) {
    cpSync(join(CHECKOUT, name), join(repository, name));
  }
  const identity = ['-c', 'user.name=check', '-c', 'user.email=check@localhost'];
  runProgram(repository, 'git', 'init', '--quiet');
  runProgram(repository, 'git', 'add', '--all');
  runProgram(repository, 'git', ...identity, 'commit', '--quiet', '-m', 'Copy');
}

async function checkServe(cwd: string, bin: string): Promise<void> {
  const engine = spawn(process.execPath, [bin, 'serve', '--bind', 'tcp://127.0.0.1:*', '--http', '0'], { cwd, env });
  const closed = once(engine, 'close');
  try {
    let log = '';
    const address = await new Promise<string>((resolve, reject) => {
      engine.stderr.on('data', (text) => {
        const match = /(http:\/\/127\.0\.0\.1:\d+)\D/.exec((log += text));
        if (match) resolve(match[1]);
      });
      void closed.then(() => reject(new Error(log)));
      setTimeout(() => reject(new Error(`No dashboard was announced:\n${log}`)), 60_000).unref();
    });
    const page = await fetch(address);
    const html = await page.text();
    assert.equal(page.status, 200);
    assert.match(html, /<script/);
    for (const [, path] of html.matchAll(/<(?:script|link)[^>]* (?:src|href)="(?!data:)([^"]+)"/g)) {
      assert.equal((await fetch(new URL(path, address))).status, 200, `The dashboard lacks ${path}.`);
    }
  } finally {
    engine.kill();
    await closed;
  }
}

async function checkCommands(cwd: string, modulesDirectory: string, binDirectory: string): Promise<void> {
  const bin = join(modulesDirectory, 'barwire/bin/barwire.js');
  if (IS_WINDOWS) assert.ok(existsSync(join(binDirectory, 'barwire.cmd')));
  else assert.match(runProgram(cwd, join(binDirectory, 'barwire'), '--version'), /^\d+\.\d+/);

  assert.match(runProgram(cwd, process.execPath, bin, 'demo'), /trades/i);
  await checkServe(cwd, bin);
  mkdirSync(join(cwd, 'terminal/MQL5'), { recursive: true });
  runProgram(cwd, process.execPath, bin, 'install', '--terminal', 'terminal');
  assert.ok(existsSync(join(cwd, 'terminal/MQL5/Experts/Barwire/Barwire.mq5')));
}

function checkLibrary(project: string): void {
  writeFileSync(join(project, 'consumer.ts'), CONSUMER);
  const tsc = join(CHECKOUT, 'node_modules/@typescript/native/bin/tsc');
  runProgram(project, process.execPath, tsc, '--strict', '--module', 'nodenext', '--target', 'esnext', 'consumer.ts');
  runProgram(project, process.execPath, 'consumer.js');
}

async function checkProjectInstall(runNpm: RunNpm, tarball: string): Promise<void> {
  const project = createProject();
  runNpm(project, 'install', tarball);
  await checkCommands(project, join(project, 'node_modules'), join(project, 'node_modules/.bin'));
  checkLibrary(project);
}

function installGlobally(runNpm: RunNpm, cwd: string, spec: string): [modulesDirectory: string, binDirectory: string] {
  const prefix = createDirectory();
  runNpm(cwd, 'install', '--global', '--prefix', prefix, spec);
  return IS_WINDOWS ? [join(prefix, 'node_modules'), prefix] : [join(prefix, 'lib/node_modules'), join(prefix, 'bin')];
}

/** Packs the git URL, then installs the tarball globally and into a project. */
async function checkGitInstall(runNpm: RunNpm, repository: string): Promise<void> {
  const cwd = createDirectory();
  const url = `git+${pathToFileURL(repository).href}`;
  const output = runNpm(cwd, 'pack', '--allow-git=all', url, '--json', '--foreground-scripts=false');
  const [{ filename, files }] = Object.values<{ filename: string; files: { path: string }[] }>(JSON.parse(output));
  const unexpected = files.filter(({ path }) => !SHIPPED.test(path) || /(^|\/)(test|bench)\/|\.test\./.test(path));
  assert.deepEqual(unexpected, [], 'The tarball contains files that users do not need.');
  await checkCommands(cwd, ...installGlobally(runNpm, cwd, `./${filename}`));
  await checkProjectInstall(runNpm, join(cwd, filename));
}

/** The global install comes first: npm 12 skips the build there, and must still create the command. */
async function checkSourceInstall(runNpm: RunNpm, repository: string): Promise<void> {
  const clone = createDirectory();
  runProgram(clone, 'git', 'clone', '--quiet', repository, '.');
  const directories = installGlobally(runNpm, clone, '.');
  runNpm(clone, 'install');
  await checkCommands(createDirectory(), ...directories);
}

const METHODS: Record<string, typeof checkGitInstall> = { git: checkGitInstall, source: checkSourceInstall };

const methodNames = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(METHODS);
for (const name of methodNames)
  assert.ok(name in METHODS, `Expected one of ${Object.keys(METHODS)}, received ${name}.`);
using repository = mkdtempDisposableSync(join(tmpdir(), 'barwire-source-'));
copyCheckout(repository.path);
for (const version of NPM_VERSIONS) {
  const runNpm = installNpm(version);
  for (const name of methodNames) {
    await METHODS[name](runNpm, repository.path);
    console.log(`npm ${version}, ${name}: installs and works`);
  }
}

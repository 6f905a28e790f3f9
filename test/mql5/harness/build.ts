import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { rewriteProgram } from './rewrite.ts';
import { PROGRAMS, type Program } from './source.ts';

const TERMINAL_DIRECTORY = resolve(import.meta.dirname, '../terminal');
export const CACHE_DIRECTORY = resolve(import.meta.dirname, '../../../node_modules/.cache/barwire-mql5');
export const MINGW = 'x86_64-w64-mingw32-g++';

const SANITIZER_FLAGS = ['-fsanitize=address,undefined,float-divide-by-zero', '-fno-sanitize-recover=all'];
const POSIX = { compiler: 'g++', systemFile: 'os-sockets.cpp', excludedFiles: [] as string[], extension: '' };
const VARIANTS = {
  checked: { ...POSIX, flags: [...SANITIZER_FLAGS, '-ftrivial-auto-var-init=pattern'] },
  fast: { ...POSIX, flags: ['-O2', '-fno-lifetime-dse'] },
  windows: {
    compiler: MINGW,
    systemFile: 'os-windows.cpp',
    excludedFiles: ['connection.cpp', 'native-sockets.cpp', 'winsock.cpp'],
    extension: '.exe',
    flags: ['-static'],
  },
};
export type BuildVariant = keyof typeof VARIANTS;

/** Close to MetaEditor's warnings. */
const WARNING_FLAGS = ['-Wall', '-Wextra', '-Wconversion', '-Wshadow', '-Werror', '-Wno-unused-parameter'];

const execFileAsync = promisify(execFile);
const readSource = (name: string) => readFileSync(join(TERMINAL_DIRECTORY, name), 'utf8');

/** Runs the compiler unless its result for the same `content` and arguments is cached. */
async function compileCached(compiler: string, args: string[], content: string, extension: string): Promise<string> {
  const hash = createHash('sha256').update(JSON.stringify([compiler, args, content]));
  const path = join(CACHE_DIRECTORY, hash.digest('hex').slice(0, 20) + extension);
  if (existsSync(path)) return path;
  // Test files build side by side, so nothing appears under its name until it is complete.
  const temporaryPath = `${path}.${process.pid}${extension}`;
  await execFileAsync(compiler, [...args, '-o', temporaryPath], { maxBuffer: 1 << 26 });
  renameSync(temporaryPath, path);
  return path;
}

export async function compile(compiler: string, flags: string[], source: string, dependencies = ''): Promise<string> {
  mkdirSync(CACHE_DIRECTORY, { recursive: true });
  const path = join(CACHE_DIRECTORY, `${createHash('sha256').update(source).digest('hex').slice(0, 20)}.cpp`);
  if (!existsSync(path)) {
    writeFileSync(`${path}.${process.pid}`, source);
    renameSync(`${path}.${process.pid}`, path);
  }
  return compileCached(compiler, ['-std=c++17', '-c', '-I', TERMINAL_DIRECTORY, ...flags, path], dependencies, '.o');
}

async function buildProgram(program: Program, variant: BuildVariant): Promise<string> {
  const { compiler, systemFile, excludedFiles, extension, flags } = VARIANTS[variant];
  const names = readdirSync(TERMINAL_DIRECTORY).sort();
  const sourceNames = names.filter((name) => /^(?!os-).*\.cpp$/.test(name) && !excludedFiles.includes(name));
  const headers = ['language.h', 'constants.h', 'api.h'].map(readSource).join();
  // As one unit, the terminal parses the standard library once.
  const terminal = sourceNames.map((name) => `#include "${name}"\n`).join('');
  const objects = [
    await compile(compiler, [...flags, ...WARNING_FLAGS], rewriteProgram(PROGRAMS[program]), headers),
    await compile(compiler, flags, terminal, names.map(readSource).join()),
    await compile(compiler, flags, readSource(systemFile)),
  ];
  return compileCached(compiler, [...flags, ...objects], '', extension);
}

const builds = new Map<string, Promise<string>>();

/** The path of the simulated terminal with a shipped program in it. */
export function buildTerminal(program: Program, variant: BuildVariant = 'checked'): Promise<string> {
  const key = `${program} ${variant}`;
  if (!builds.has(key)) builds.set(key, buildProgram(program, variant));
  return builds.get(key)!;
}

#!/usr/bin/env node
// Plain JavaScript that any Node version parses, and that exists before the build, so that npm always creates the command.
import { existsSync } from 'node:fs';
import process from 'node:process';
import { fileURLToPath, URL } from 'node:url';

const MIN_NODE_VERSION = 26;
const entryUrl = new URL('../dist/barwire.js', import.meta.url);

function exitWithError(message) {
  process.stderr.write(`${message}\n`);
  process.exit(1);
}

if (Number.parseInt(process.versions.node, 10) < MIN_NODE_VERSION) {
  exitWithError(
    `Barwire needs Node.js ${MIN_NODE_VERSION} or later, and this is ${process.version}. See https://nodejs.org.`,
  );
}
if (!existsSync(entryUrl)) {
  exitWithError(`Barwire is not built. Run "npm install" in ${fileURLToPath(new URL('..', import.meta.url))}`);
}
await import(entryUrl.href);

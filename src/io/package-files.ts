import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

const require = createRequire(import.meta.url);

/** A file shipped with the package, wherever it is installed. */
export function getPackagePath(...parts: string[]): string {
  return join(dirname(require.resolve('barwire/package.json')), ...parts);
}

export function getPackageVersion(): string {
  return (require('barwire/package.json') as { version: string }).version;
}

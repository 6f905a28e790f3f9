// Builds the package when npm installs it from source. Plain JavaScript: Node strips no types under node_modules.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import process from 'node:process';

function runNpm(...args) {
  const localArgs = [...args, '--global=false', '--prefix=.'];
  execFileSync(process.execPath, [process.env.npm_execpath, ...localArgs], { stdio: 'inherit' });
}

// A global install omits the build tools.
if (!existsSync('node_modules/esbuild')) runNpm('ci', '--include=dev', '--ignore-scripts');
runNpm('run', 'build');

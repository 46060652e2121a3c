const { execFileSync, execSync, spawnSync } = require('child_process');
const fs = require('fs');
const { enterScratchDirectory, openDescriptors, show, showCodes } = require('../outcome.js');

enterScratchDirectory();
fs.mkdirSync('bin');
fs.writeFileSync('bin/bare', 'echo bare "$1"', { mode: 0o755 });
fs.writeFileSync('bin/locked', '');

function summary(...args) {
  const { error, status, signal, output } = spawnSync(...args);
  return [error && [error.message, error.code, error.errno, error.path, error.spawnargs], status, signal, output];
}
function failure(...args) {
  try {
    return execSync(...args);
  } catch ({ message, code, status, signal, stdout, stderr }) {
    return [message, code, status, signal, stdout, stderr];
  }
}

show(
  () => summary('echo', ['a b', 5]),
  () => summary('sh', ['-c', 'echo é; echo err >&2; exit 3'], { encoding: 'utf8' }),
  () => summary('cat', { input: 'in' }),
  () => summary('cat'),
  () => summary('echo $A$B', { shell: true, env: { A: 1, B: undefined } }),
  () => summary('sh', ['-c', 'kill -9 $$']),
  () => summary('sh', ['-c', 'echo $0; echo x >&3'], { argv0: 'named', stdio: ['ignore', 'pipe', 'ignore', 'pipe'] }),
  () => summary('echo', ['inherited'], { stdio: 'inherit' }),
  () => summary('./bare', ['x'], { cwd: 'bin' }),
  () => summary('bare', { env: { PATH: '/nowhere:bin' } }),
  () => summary('locked', { env: { PATH: 'bin' } }),
  () => summary('no-such-program', ['a']),
  () => summary('echo', { cwd: 'none' }),
  () => summary('sleep', ['60'], { timeout: 20, killSignal: 'SIGKILL' }),
  () => spawnSync('yes', { maxBuffer: 10 }).error.code,
  () => spawnSync('cat', { input: Buffer.alloc(3e6), maxBuffer: Infinity }).stdout.length,
  () => [execSync('echo a | tr a b'), execFileSync('echo', ['$HOME'], { encoding: 'utf8' })],
  () => failure('echo out; echo err >&2; exit 2', { stdio: 'pipe' }),
  () => failure('exec sleep 60', { timeout: 20 }),
  () => execFileSync('no-such-program'),
);
showCodes(
  () => spawnSync(''),
  () => spawnSync(5),
  () => spawnSync('echo', ['a\0']),
  () => spawnSync('echo', 'a'),
  () => spawnSync('echo', { timeout: -1 }),
  () => spawnSync('echo', { killSignal: 'NOPE' }),
  () => spawnSync('echo', { stdio: 'nope' }),
);
const before = openDescriptors();
for (const file of ['true', 'no-such-program', 'bin/locked']) spawnSync(file);
console.log('descriptors left open', openDescriptors() - before);

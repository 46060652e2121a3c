const { exec, execFile, spawn } = require('child_process');
const { once } = require('events');
const fs = require('fs');
const { buffer, text } = require('stream/consumers');
const { promisify } = require('util');
const { openDescriptors, showLater } = require('../outcome.js');

function life(child, act) {
  const seen = [];
  for (const name of ['spawn', 'exit']) child.on(name, (...args) => seen.push([name, ...args]));
  child.on('error', ({ message, code, spawnargs }) => seen.push([message, code, spawnargs]));
  act?.(child);
  return new Promise((resolve) =>
    child.on('close', (...args) => resolve([seen, args, typeof child.pid, child.exitCode, child.signalCode, child.killed])),
  );
}

const outcome = (run, ...args) =>
  new Promise((resolve) =>
    run(...args, (error, ...output) => resolve([error && [error.message, error.code, error.signal, error.killed, error.cmd], output])),
  );

let before;
showLater(
  () => life(spawn('sh', ['-c', 'echo unread; exit 4'])),
  async () => void (before = openDescriptors()),
  () => life(spawn('no-such-program', ['a'])),
  () => life(spawn('sleep', ['60']), (child) => child.kill()),
  () => life(spawn('sleep', ['60'], { timeout: 10, killSignal: 9, stdio: 'ignore' })),
  () => life(spawn('sleep', ['60'], { signal: AbortSignal.abort() })),
  () => life(spawn('echo', ['inherited'], { stdio: 'inherit' })),
  async () => {
    const child = spawn('cat');
    child.stdin.end(Buffer.alloc(2e6));
    const [output] = await Promise.all([buffer(child.stdout), once(child, 'close')]);
    return [output.length, child.kill(), child.spawnfile, child.spawnargs];
  },
  async () => {
    const [first, second] = [spawn('echo a; echo b', { shell: true }), spawn('wc', ['-l'])];
    first.stdout.pipe(second.stdin);
    return (await Promise.all([text(second.stdout), once(first, 'close'), once(second, 'close')]))[0];
  },
  async () => {
    const fd = fs.openSync(__filename);
    const child = spawn('head', ['-c', '5'], { stdio: [fd, 'pipe', 'ignore'] });
    fs.closeSync(fd);
    return (await Promise.all([text(child.stdout), once(child, 'close')]))[0];
  },
  () => outcome(exec, 'echo é; echo err >&2'),
  () => outcome(exec, 'echo err >&2; exit 2', { encoding: 'buffer' }),
  () => outcome(exec, 'exec sleep 60', { timeout: 10 }),
  () => outcome(execFile, 'echo', ['abcdef'], { maxBuffer: 3 }),
  () => outcome(execFile, 'no-such-program'),
  () => promisify(execFile)('echo', ['a']),
  () => promisify(exec)('echo a; exit 1').catch(({ code, stdout }) => [code, stdout]),
  async () => {
    await life(spawn('true'));
    const children = fs.readdirSync('/proc').filter((pid) => /^\d+$/.test(pid) && parentOf(pid) === process.pid);
    return [children, openDescriptors() - before];
  },
  // The program ends although this child, which waits for its input to close, has not.
  async () => {
    const child = spawn('cat', { stdio: ['pipe', 'ignore', 'ignore'], detached: true });
    child.unref();
  },
);

function parentOf(pid) {
  try {
    return Number(fs.readFileSync(`/proc/${pid}/status`, 'utf8').match(/PPid:\s*(\d+)/)[1]);
  } catch {
    return 0;
  }
}

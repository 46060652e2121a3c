'use strict';
// exec and execFile, which collect a child's output for a callback.

const { codedError } = require('../internal/errors.js');
const { validateFunction } = require('../internal/validate.js');
const { spawn } = require('./child.js');
const { shellOptions, sortArguments, toLimits } = require('./command.js');

/**
 * Gathers up to `limit` bytes of a stream, and returns a function that gives them.
 * @param {any} stream @param {any} encoding @param {number} limit @param {() => void} overflow
 */
function collect(stream, encoding, limit, overflow) {
  /** @type {any[]} */
  const chunks = [];
  if (Buffer.isEncoding(encoding)) stream.setEncoding(encoding);
  let room = limit;
  stream.on('data', (/** @type {any} */ chunk) => {
    const size = Buffer.byteLength(chunk, stream.readableEncoding ?? undefined);
    chunks.push(size > room ? chunk.slice(0, Math.max(room, 0)) : chunk);
    room -= size;
    if (room < 0) overflow();
  });
  return () => (stream.readableEncoding ? chunks.join('') : Buffer.concat(chunks));
}

/** @param {string} file @param {any[]} rest The arguments, the options and the callback, each optional. */
function execFile(file, ...rest) {
  const at = rest.findIndex((argument) => typeof argument === 'function');
  const callback = at < 0 ? rest[2] : rest.splice(at)[0];
  if (callback !== undefined && callback !== null) validateFunction(callback, 'callback');
  const [args, options] = sortArguments(rest[0], rest[1]);
  const { timeout, maxBuffer, killSignal } = toLimits(options);
  const encoding = 'encoding' in options ? options.encoding : 'utf8';
  const child = spawn(file, args, { ...options, stdio: 'pipe', timeout: 0 });

  /** @type {Error | null} */
  let failure = null;
  let finished = false;
  const timer = timeout > 0 ? setTimeout(stop, timeout) : undefined;
  const [stdout, stderr] = /** @type {const} */ (['stdout', 'stderr']).map((name) =>
    collect(child[name], encoding, maxBuffer, () => {
      failure ??= codedError(RangeError, 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER', `${name} maxBuffer length exceeded`);
      stop();
    }),
  );

  /** The child's own children may hold the pipes open, so they are not waited for. */
  function closePipes() {
    child.stdout.destroy();
    child.stderr.destroy();
  }

  function stop() {
    closePipes();
    child.kill(killSignal);
  }

  /** @param {number | null} [code] @param {string | null} [signal] */
  function finish(code, signal) {
    if (finished) return;
    finished = true;
    clearTimeout(timer);
    if (!callback) return;
    const cmd = [file, ...args].join(' ');
    if (!failure && code !== 0) {
      failure = Object.assign(new Error(`Command failed: ${cmd}\n${stderr()}`), { code, killed: child.killed, signal });
    }
    binding('trace').name(callback);
    callback(failure && Object.assign(failure, { cmd }), stdout(), stderr());
  }

  child.on('close', finish);
  child.on('error', (/** @type {Error} */ error) => {
    failure = error;
    closePipes();
    finish();
  });
  return child;
}

/** @param {string} command @param {any} [options] @param {Function} [callback] */
function exec(command, options, callback) {
  if (typeof options === 'function') [options, callback] = [undefined, options];
  return execFile(command, [], shellOptions(command, options), callback);
}

for (const run of /** @type {((...args: any[]) => unknown)[]} */ ([exec, execFile])) {
  /** @param {unknown[]} args */
  const value = (...args) => {
    /** @type {(error: Error | null, stdout: unknown, stderr: unknown) => void} */
    let settle = () => {};
    const promise = new Promise((resolve, reject) => {
      settle = (error, stdout, stderr) =>
        error ? reject(Object.assign(error, { stdout, stderr })) : resolve({ stdout, stderr });
    });
    return Object.assign(promise, { child: run(...args, settle) });
  };
  Object.defineProperty(run, Symbol.for('nodejs.util.promisify.custom'), { value });
}

module.exports = { exec, execFile };

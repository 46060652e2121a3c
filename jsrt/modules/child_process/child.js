'use strict';

const EventEmitter = require('../events/index.js');
const { abortError } = require('../internal/errors.js');
const { validateAbortSignal } = require('../internal/validate.js');
const { sortArguments, toCommand, toLimits, toSignal } = require('./command.js');

const native = binding('child_process');

/** The failures that are reported through the 'error' event. Others are thrown. */
const LATE_FAILURES = ['EACCES', 'EAGAIN', 'EMFILE', 'ENFILE', 'ENOENT'];

/** @param {number} fd @param {number} index */
function openPipe(fd, index) {
  const { Socket } = require('../net/index.js');
  return new /** @type {any} */ (Socket)({ fd, readable: index !== 0, writable: index === 0 || index > 2 });
}

/** Stands for a pipe to a child that never started: it takes anything and gives nothing. */
function deadPipe() {
  const { Duplex } = /** @type {any} */ (require('../stream/index.js'));
  const write = (/** @type {any[]} */ ...[, , done]) => done();
  const pipe = new Duplex({ allowHalfOpen: false, read: () => pipe.push(null), write });
  return pipe;
}

class ChildProcess extends EventEmitter {
  /** @type {number | undefined} */
  pid;
  /** @type {number | null} */
  exitCode = null;
  /** @type {string | null} */
  signalCode = null;
  killed = false;
  connected = false;

  /** @type {{kill(signal: number): boolean, ref(): void, unref(): void} | null} */
  #handle = null;
  /** The exit, and each output that is still open. */
  #awaited = 1;

  /** @param {ReturnType<typeof toCommand>} command */
  constructor(command) {
    super();
    this.spawnfile = command.file;
    this.spawnargs = command.args;
    const started = native.spawn(command, this.#exited.bind(this));
    const { error, pipes } = started;
    if (error) {
      error.spawnargs = command.args.slice(1);
      if (!LATE_FAILURES.includes(error.code)) throw error;
      process.nextTick(() => this.#exited(error.errno, null, error));
    } else {
      this.#handle = started;
      this.pid = started.pid;
      process.nextTick(() => this.emit('spawn'));
    }

    this.stdio = command.stdio.map((kind, i) => {
      if (kind !== native.PIPE) return null;
      const pipe = error ? deadPipe() : openPipe(pipes[i], i);
      if (i === 0) return pipe;
      this.#awaited++;
      return pipe.once('close', () => this.#arrived());
    });
    [this.stdin, this.stdout, this.stderr] = this.stdio;
  }

  /** @param {number | null} code @param {string | null} signal @param {Error} [error] */
  #exited(code, signal, error) {
    this.#handle = null;
    this.exitCode = code;
    this.signalCode = signal;
    this.stdin?.destroy();
    if (error) this.emit('error', error);
    else this.emit('exit', code, signal);
    // Output that nobody reads would never end, and 'close' would never come.
    process.nextTick(() => {
      for (const pipe of this.stdio) if (pipe?.readable) pipe.resume();
    });
    this.#arrived();
  }

  #arrived() {
    if (--this.#awaited === 0) this.emit('close', this.exitCode, this.signalCode);
  }

  /** @param {string | number} [signal] */
  kill(signal) {
    const number = toSignal(signal);
    const sent = this.#handle?.kill(number) ?? false;
    if (sent) this.killed = true;
    return sent;
  }

  ref() {
    this.#handle?.ref();
  }

  unref() {
    this.#handle?.unref();
  }
}

/** @param {string} file @param {any} [args] @param {any} [options] */
function spawn(file, args, options) {
  [args, options] = sortArguments(args, options);
  const { timeout, killSignal } = toLimits(options);
  const { signal } = options;
  validateAbortSignal(signal, 'options.signal');
  const child = new ChildProcess(toCommand(file, args, options));
  if (child.pid === undefined) return child;

  if (timeout > 0) {
    const timer = setTimeout(() => child.kill(killSignal), timeout);
    child.once('exit', () => clearTimeout(timer));
  }
  const abort = () => child.kill(killSignal) && child.emit('error', abortError(signal));
  if (signal?.aborted) {
    process.nextTick(abort);
  } else if (signal) {
    signal.addEventListener('abort', abort, { once: true });
    child.once('exit', () => signal.removeEventListener('abort', abort));
  }
  return child;
}

module.exports = { ChildProcess, spawn };

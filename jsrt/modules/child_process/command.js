'use strict';
// Turns the arguments of spawn and its relatives into the command that Go starts.

const { codedError, invalidArgType, invalidArgValue, outOfRange, unsupported } = require('../internal/errors.js');
const { validateInteger, validateObject, validateString } = require('../internal/validate.js');

const { PIPE, IGNORE } = binding('child_process');

const DEFAULT_MAX_BUFFER = 1024 * 1024;

/** @typedef {Record<string, any>} Options */

/** @param {string} text @param {string} name */
function withoutNull(text, name) {
  if (text.includes('\0')) throw invalidArgValue(name, text, 'must be a string without null bytes');
  return text;
}

/** @param {any} entry @param {number} index @returns {number} A descriptor, PIPE or IGNORE. */
function toStdio(entry, index) {
  entry ??= index < 3 ? 'pipe' : 'ignore';
  if (entry === 'pipe' || entry === 'overlapped') return PIPE;
  if (entry === 'ignore') return IGNORE;
  if (entry === 'inherit') return index;
  if (entry === 'ipc') throw unsupported('An IPC channel to a child process');
  const fd = typeof entry === 'number' ? entry : entry.fd;
  if (Number.isInteger(fd)) return fd < 0 ? IGNORE : fd;
  // Our sockets do not block, which a child that shared one would not expect.
  if (entry._handle) throw unsupported('Giving a socket to a child as stdio (pipe() does work)');
  throw invalidArgValue('stdio', entry);
}

/** @param {unknown} stdio */
function toStdioList(stdio) {
  const list = Array.isArray(stdio) ? stdio : [stdio, stdio, stdio];
  return Array.from({ length: Math.max(list.length, 3) }, (_, i) => toStdio(list[i], i));
}

/** @param {Record<string, unknown>} env */
function toEnvironment(env) {
  const variables = [];
  // Inherited properties count, so that a caller can extend process.env with Object.create.
  for (const name in env) {
    if (env[name] !== undefined) variables.push(withoutNull(`${name}=${env[name]}`, `options.env['${name}']`));
  }
  return variables;
}

/**
 * Fills in what is missing from (args, options), either of which may be left out.
 * @param {any} args @param {any} options @returns {[unknown[], Options]}
 */
function sortArguments(args, options) {
  if (!Array.isArray(args) && args !== undefined && args !== null) {
    if (typeof args !== 'object') throw invalidArgType('args', 'object', args);
    [args, options] = [[], args];
  }
  validateObject(options ?? {}, 'options');
  return [args ?? [], options ?? {}];
}

/** @param {string} file @param {unknown[]} words @param {Options} options */
function toCommand(file, words, options) {
  validateString(file, 'file');
  if (withoutNull(file, 'file') === '') throw invalidArgValue('file', file, 'cannot be empty');
  let args = words.map((word, i) => withoutNull(`${word}`, `args[${i}]`));
  const { argv0, cwd, detached, env, gid, shell, stdio, uid } = options;
  if (file === process.execPath && !shell) {
    if (args.length === 0 || String(args[0]).startsWith('-'))
      throw unsupported("Spawning process.execPath with Node's options");
    args = [...binding('process').runArgs, ...args];
  }
  if (shell) {
    if (shell !== true && typeof shell !== 'string')
      throw invalidArgType('options.shell', ['boolean', 'string'], shell);
    args = ['-c', [file, ...args].join(' ')];
    file = shell === true ? '/bin/sh' : shell;
  }
  validateInteger(uid ?? 0, 'options.uid', 0, 2 ** 31 - 1);
  validateInteger(gid ?? 0, 'options.gid', 0, 2 ** 31 - 1);
  return {
    file,
    args: [argv0 ?? file, ...args],
    cwd: cwd ? `${require('../fs/arguments.js').toPath(cwd, 'options.cwd')}` : '',
    env: toEnvironment(env ?? process.env),
    stdio: toStdioList(stdio),
    detached,
    uid,
    gid,
  };
}

/** @param {unknown} signal @returns {number} */
function toSignal(signal = 'SIGTERM') {
  const signals = binding('os').signals();
  const number = typeof signal === 'string' ? signals[signal.toUpperCase()] : signal;
  if (number === 0 || Object.values(signals).includes(number)) return number;
  throw codedError(TypeError, 'ERR_UNKNOWN_SIGNAL', `Unknown signal: ${signal}`);
}

/** When a child is to be killed, and how. @param {Options} options */
function toLimits(options) {
  const timeout = options.timeout ?? 0;
  const maxBuffer = options.maxBuffer ?? DEFAULT_MAX_BUFFER;
  if (!Number.isInteger(timeout) || timeout < 0) throw outOfRange('timeout', 'an unsigned integer', timeout);
  if (typeof maxBuffer !== 'number' || !(maxBuffer >= 0)) {
    throw outOfRange('options.maxBuffer', 'a positive number', maxBuffer);
  }
  return { timeout, maxBuffer, killSignal: toSignal(options.killSignal ?? undefined) };
}

/** The options of exec, which always goes through a shell. @param {unknown} command @param {Options} [options] */
function shellOptions(command, options) {
  validateString(command, 'command');
  return { ...options, shell: typeof options?.shell === 'string' ? options.shell : true };
}

module.exports = { shellOptions, sortArguments, toCommand, toLimits, toSignal };

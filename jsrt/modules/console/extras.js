'use strict';
// Everything of a console beyond printing plain lines. Each method takes the console's state first.

const { codedError, invalidArgValue } = require('../internal/errors.js');
const { validateArray, validateInteger, validateObject } = require('../internal/validate.js');
const { formatWithOptions } = require('../util/format.js');
const { inspect } = require('../util/inspect.js');

/** @typedef {import('./index.js').State} State */
/** @typedef {(state: State, ...args: any[]) => void} Method */

/** @type {(first?: any, stderr?: any, ignoreErrors?: boolean) => any} */
function readOptions(first, stderr, ignoreErrors) {
  const options = !first || typeof first.write === 'function' ? { stdout: first, stderr, ignoreErrors } : { ...first };
  options.stderr ??= options.stdout;
  for (const name of ['stdout', 'stderr']) {
    if (typeof options[name]?.write === 'function') continue;
    const message = `Console expects a writable stream instance for ${name}`;
    throw codedError(TypeError, 'ERR_CONSOLE_WRITABLE_STREAM', message);
  }
  if (![undefined, 'auto', true, false].includes(options.colorMode)) {
    throw invalidArgValue('colorMode', options.colorMode, "must be one of: 'auto', true, false");
  }
  if (options.groupIndentation !== undefined) validateInteger(options.groupIndentation, 'groupIndentation', 0, 1000);
  if (options.inspectOptions !== undefined) validateObject(options.inspectOptions, 'options.inspectOptions');
  return options;
}

/** @type {(options: any, stream: any) => object} */
function inspectOptions({ colorMode, inspectOptions: given }, stream) {
  const auto = Boolean(stream.isTTY) && (stream.getColorDepth?.() ?? 4) > 2;
  return { colors: typeof colorMode === 'boolean' ? colorMode : auto, ...given };
}

/** @type {(options: any, stream: any, args: unknown[]) => string} */
const format = (options, stream, args) => formatWithOptions(inspectOptions(options, stream), ...args);

/** @param {number} ms */
function formatDuration(ms) {
  if (ms < 1000) return `${Number(ms.toFixed(3))}ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(3)}s`;
  const seconds = ((ms % 60_000) / 1000).toFixed(3).padStart(6, '0');
  const minutes = Math.floor(ms / 60_000);
  if (minutes < 60) return `${minutes}:${seconds} (m:ss.mmm)`;
  return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, '0')}:${seconds} (h:mm:ss.mmm)`;
}

/** @type {(state: State, method: string, label: string, data: unknown[]) => void} */
function logElapsed(state, method, label, data) {
  const start = state.timers?.get(label);
  if (start === undefined) process.emitWarning(`No such label '${label}' for console.${method}()`);
  else state.console.log('%s: %s', label, formatDuration(performance.now() - start), ...data);
}

/** @type {Method} */
function group(state, ...label) {
  if (label.length > 0) state.console.log(...label);
  state.indent += ' '.repeat(state.options.groupIndentation ?? 2);
}

/** @type {Record<string, Method>} */
const methods = {
  dir(state, value, options) {
    const defaults = inspectOptions(state.options, state.options.stdout);
    state.console.log(inspect(value, { customInspect: false, ...defaults, ...options }));
  },
  time(state, label = 'default') {
    state.timers ??= new Map();
    if (state.timers.has(`${label}`)) process.emitWarning(`Label '${label}' already exists for console.time()`);
    else state.timers.set(`${label}`, performance.now());
  },
  timeLog(state, label = 'default', ...data) {
    logElapsed(state, 'timeLog', `${label}`, data);
  },
  timeEnd(state, label = 'default') {
    logElapsed(state, 'timeEnd', `${label}`, []);
    state.timers?.delete(`${label}`);
  },
  trace(state, ...args) {
    const trace = { name: 'Trace', message: format(state.options, state.options.stderr, args), stack: '' };
    Error.captureStackTrace(trace, state.console.trace);
    state.console.error(trace.stack);
  },
  assert(state, condition, ...args) {
    if (condition) return;
    if (typeof args[0] === 'string') state.console.warn(`Assertion failed: ${args[0]}`, ...args.slice(1));
    else state.console.warn('Assertion failed', ...args);
  },
  clear({ options: { stdout } }) {
    if (stdout.isTTY && process.env.TERM !== 'dumb') stdout.write('\x1b[1;1H\x1b[0J');
  },
  count(state, label = 'default') {
    state.counts ??= new Map();
    const count = (state.counts.get(`${label}`) ?? 0) + 1;
    state.counts.set(`${label}`, count);
    state.console.log(`${label}: ${count}`);
  },
  countReset(state, label = 'default') {
    if (!state.counts?.delete(`${label}`)) process.emitWarning(`Count for '${label}' does not exist`);
  },
  group,
  groupCollapsed: group,
  groupEnd(state) {
    state.indent = state.indent.slice(state.options.groupIndentation ?? 2);
  },
  table(state, data, columns) {
    if (columns !== undefined) validateArray(columns, 'properties');
    if (data === null || typeof data !== 'object') return state.console.log(data);
    const options = inspectOptions(state.options, state.options.stdout);
    return state.console.log(require('./table.js').renderTable(data, columns, options));
  },
};

module.exports = { ...methods, format, readOptions };

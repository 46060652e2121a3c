'use strict';
// What an emitter does when something has gone wrong: leaks, unheard errors, rejected listeners.

const { codedError } = require('../internal/errors.js');

/** @type {(value: unknown, options?: object) => string} */
const inspect = (value, options) => require('../util/inspect.js').inspect(value, options);

/** @type {(emitter: any, type: string | symbol, count: number, max: number, kind?: string) => void} */
function warnOfLeak(emitter, type, count, max, kind = 'EventEmitter') {
  const isEmitter = kind === 'EventEmitter';
  const warning = new Error(
    `Possible ${kind} memory leak detected. ${count} ${String(type)} listeners added to ` +
      `${inspect(emitter, { depth: -1 })}. MaxListeners is ${max}. ` +
      `Use ${isEmitter ? 'emitter' : 'events'}.setMaxListeners() to increase limit`,
  );
  const owner = isEmitter ? { emitter } : { target: emitter };
  process.emitWarning(Object.assign(warning, { name: 'MaxListenersExceededWarning', ...owner, type, count }));
}

/**
 * What to throw for an 'error' event that has no listener.
 * @param {unknown} value
 */
function unhandledError(value) {
  if (value instanceof Error) return value;
  let shown;
  try {
    shown = inspect(value);
  } catch {
    shown = value;
  }
  return Object.assign(codedError(Error, 'ERR_UNHANDLED_ERROR', `Unhandled error. (${shown})`), { context: value });
}

/**
 * Routes the rejection of a listener's result back to its emitter.
 * @type {(emitter: any, captureFlag: symbol, result: any, type: string | symbol, args: unknown[]) => void}
 */
function captureRejection(emitter, captureFlag, result, type, args) {
  /** @param {unknown} reason */
  const report = (reason) => {
    const handler = emitter[Symbol.for('nodejs.rejection')];
    if (typeof handler === 'function') return handler.call(emitter, reason, type, ...args);
    // An error listener that itself rejects must not come back here for ever.
    const before = emitter[captureFlag];
    emitter[captureFlag] = false;
    try {
      return emitter.emit('error', reason);
    } finally {
      emitter[captureFlag] = before;
    }
  };
  try {
    const then = result?.then;
    if (typeof then !== 'function') return;
    then.call(result, undefined, (/** @type {unknown} */ reason) => process.nextTick(report, reason));
  } catch (error) {
    emitter.emit('error', error);
  }
}

module.exports = { captureRejection, unhandledError, warnOfLeak };

// Makes process an EventEmitter. The runtime loads this file as soon as the events module has loaded.
const errors = require('../internal/errors.js');

/** @type {any} */
const self = process;
/** @type {((error: unknown) => void) | null} */
let capture = null;

/**
 * Gives an uncaught error to the program, and reports whether it took it.
 * @param {unknown} error
 * @param {string} origin
 */
exports.offerUncaught = (error, origin) => {
  self.emit('uncaughtExceptionMonitor', error, origin);
  if (capture === null) return self.emit('uncaughtException', error, origin);
  capture(error);
  return true;
};

/**
 * Reports whether emitting an event would reach the program, which may have replaced emit.
 * @param {string} event
 */
exports.isHeard = (event) => self.emit !== emit || self.listenerCount(event) > 0;

/** @param {((error: unknown) => void) | null} fn */
exports.setUncaughtExceptionCaptureCallback = (fn) => {
  if (fn !== null && typeof fn !== 'function') throw errors.invalidArgType('fn', ['Function', 'null'], fn);
  if (fn !== null && capture !== null) {
    throw errors.codedError(
      Error,
      'ERR_UNCAUGHT_EXCEPTION_CAPTURE_ALREADY_SET',
      'A callback already captures uncaught exceptions; set it to null first',
    );
  }
  capture = fn;
};

exports.hasUncaughtExceptionCaptureCallback = () => capture !== null;

/**
 * @param {any} warning
 * @param {any} [type] a name, or an object of options
 * @param {any} [code]
 * @param {any} [caller] the function at which the stack starts
 */
exports.emitWarning = function emitWarning(warning, type, code, caller) {
  let detail;
  if (type !== null && typeof type === 'object' && !Array.isArray(type)) {
    ({ type, code, detail, ctor: caller } = type);
  } else if (typeof type === 'function') {
    [type, code, caller] = [undefined, undefined, type];
  }
  if (typeof code === 'function') [code, caller] = [undefined, code];
  if (type !== undefined && typeof type !== 'string') throw errors.invalidArgType('type', 'string', type);
  if (code !== undefined && typeof code !== 'string') throw errors.invalidArgType('code', 'string', code);

  if (typeof warning === 'string') {
    warning = new Error(warning);
    warning.name = type || 'Warning';
    if (code !== undefined) warning.code = code;
    if (typeof detail === 'string') warning.detail = detail;
    Error.captureStackTrace(warning, caller ?? emitWarning);
  } else if (!(warning instanceof Error)) {
    throw errors.invalidArgType('warning', ['Error', 'string'], warning);
  }
  const deprecation = warning.name === 'DeprecationWarning';
  if (deprecation && self.noDeprecation) return;
  process.nextTick(() => {
    if (deprecation && self.throwDeprecation) throw warning;
    self.emit('warning', warning);
  });
};

/** @param {any} warning */
function printWarning(warning) {
  if (!(warning instanceof Error) || process.env.NODE_NO_WARNINGS === '1') return;
  const { code, detail } = /** @type {any} */ (warning);
  const traced = self.traceProcessWarnings || (self.traceDeprecation && warning.name === 'DeprecationWarning');
  const text = `(node:${process.pid}) ${code ? `[${code}] ` : ''}${traced ? warning.stack : warning}\n`;
  binding('process').print(2, typeof detail === 'string' ? `${text}${detail}\n` : text);
}

/** The async context in which each signal got its first listener. @type {Map<string, unknown>} */
const signalContexts = new Map();

/** @type {(name: string, number: number) => void} */
exports.deliverSignal = (name, number) => {
  binding('context').set(signalContexts.get(name));
  self.emit(name, name, number);
};

/** @param {unknown} event */
const isSignal = (event) => typeof event === 'string' && event.startsWith('SIG');

// This comes last because the events module, if it loads now, requires this file in turn.
/** @type {any} */
const EventEmitter = require('../events/index.js');
const { emit } = EventEmitter.prototype;
Object.setPrototypeOf(Object.getPrototypeOf(process), EventEmitter.prototype);
EventEmitter.call(process);

self.on('warning', printWarning);
self.on('newListener', (/** @type {string} */ event) => {
  if (!isSignal(event)) return;
  binding('process').watchSignal(event);
  if (self.listenerCount(event) === 0) signalContexts.set(event, binding('context').get());
});
self.on('removeListener', (/** @type {string} */ event) => {
  if (!isSignal(event) || self.listenerCount(event) > 0) return;
  binding('process').unwatchSignal(event);
  signalContexts.delete(event);
});

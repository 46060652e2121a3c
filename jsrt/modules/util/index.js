'use strict';

const { defineLazy } = require('../internal/lazy.js');
const check = require('../internal/validate.js');
const { format, formatWithOptions } = require('./format.js');

const nameSpan = binding('trace').name;
const errors = () => require('../internal/errors.js');
const kPromisified = Symbol.for('nodejs.util.promisify.custom');

/** @type {(Class: any, Parent: any) => void} */
function inherits(Class, Parent) {
  if (Class == null) throw errors().invalidArgType('ctor', 'function', Class);
  if (Parent == null) throw errors().invalidArgType('superCtor', 'function', Parent);
  if (Parent.prototype === undefined) throw errors().invalidArgType('superCtor.prototype', 'object', undefined);
  Object.defineProperty(Class, 'super_', { value: Parent, writable: true, configurable: true });
  Object.setPrototypeOf(Class.prototype, Parent.prototype);
}

/** @type {(original: any) => any} */
function promisify(original) {
  check.validateFunction(original, 'original');
  const custom = original[kPromisified];
  if (custom) check.validateFunction(custom, 'util.promisify.custom');
  /** @type {(this: unknown, ...args: unknown[]) => Promise<unknown>} */
  function promisified(...args) {
    return new Promise((resolve, reject) => {
      original.call(this, ...args, (/** @type {unknown} */ error, /** @type {unknown} */ value) =>
        error ? reject(error) : resolve(value),
      );
    });
  }
  if (!custom) {
    Object.setPrototypeOf(promisified, Object.getPrototypeOf(original));
    Object.defineProperties(promisified, Object.getOwnPropertyDescriptors(original));
  }
  const result = custom || promisified;
  return Object.defineProperty(result, kPromisified, { value: result, configurable: true });
}
promisify.custom = kPromisified;

/** @type {(original: any) => any} */
function callbackify(original) {
  check.validateFunction(original, 'original');
  /** @type {(this: unknown, ...args: any[]) => void} */
  function callbackified(...args) {
    const callback = args.pop();
    check.validateFunction(callback, 'last argument');
    /** @param {...unknown} outcome */
    const report = (...outcome) => {
      nameSpan(callback);
      callback.apply(this, outcome);
    };
    /** @param {unknown} reason */
    const asError = (reason) =>
      Object.assign(errors().codedError(Error, 'ERR_FALSY_VALUE_REJECTION', 'Promise was rejected with falsy value'), {
        reason,
      });
    original.apply(this, args).then(
      (/** @type {unknown} */ value) => process.nextTick(report, null, value),
      (/** @type {unknown} */ reason) => process.nextTick(report, reason || asError(reason)),
    );
  }
  return Object.defineProperties(callbackified, {
    ...Object.getOwnPropertyDescriptors(original),
    name: { value: `${original.name}Callbackified` },
    length: { value: original.length + 1 },
  });
}

/** @type {Set<string>} */
const warnedCodes = new Set();

/** @type {(fn: any, message: string, code?: string) => any} */
function deprecate(fn, message, code) {
  if (code !== undefined) check.validateString(code, 'code');
  let warned = false;
  /** @type {(this: unknown, ...args: unknown[]) => unknown} */
  function deprecated(...args) {
    if (!warned && !process.noDeprecation) {
      warned = true;
      if (code === undefined || !warnedCodes.has(code)) process.emitWarning(message, 'DeprecationWarning', code);
      if (code !== undefined) warnedCodes.add(code);
    }
    return new.target ? Reflect.construct(fn, args, new.target) : fn.apply(this, args);
  }
  if (fn.prototype) deprecated.prototype = fn.prototype;
  return Object.defineProperty(Object.setPrototypeOf(deprecated, fn), 'length', { value: fn.length });
}

/** @type {(section: string, onFirstUse?: (log: Function) => void) => Function} */
function debuglog(section, onFirstUse) {
  const name = section.toUpperCase();
  const patterns = (process.env.NODE_DEBUG ?? '').replace(/[^\w*,]/g, '\\$&').replaceAll('*', '.*');
  const enabled = patterns !== '' && new RegExp(`^(${patterns.replaceAll(',', '|')})$`, 'i').test(name);
  /** @param {...unknown} args */
  function log(...args) {
    const notify = onFirstUse;
    onFirstUse = undefined;
    notify?.(log);
    if (enabled) process.stderr.write(`${name} ${process.pid}: ${format(...args)}\n`);
  }
  return Object.assign(log, { enabled });
}

/** @param {string} text */
function stripVTControlCharacters(text) {
  check.validateString(text, 'str');
  return require('./text.js').stripEscapes(text);
}

/** @type {(styles: string | string[], text: string, options?: any) => string} */
function styleText(styles, text, { validateStream = true, stream = process.stdout } = {}) {
  check.validateString(text, 'text');
  const { colors, paint } = require('./text.js');
  const names = [styles].flat().filter((name) => name !== 'none');
  for (const name of names)
    if (!colors[name]) throw errors().invalidArgValue('format', name, 'must be a key of inspect.colors');
  const forced = process.env.FORCE_COLOR;
  const colored = forced === undefined ? stream.isTTY && (stream.getColorDepth?.() ?? 4) > 2 : forced !== '0';
  return validateStream && !colored ? text : names.reduceRight((inner, name) => paint(inner, colors[name]), text);
}

/** @type {(signal: any, resource: object) => Promise<unknown>} */
async function aborted(signal, resource) {
  check.validateAbortSignal(signal ?? null, 'signal');
  if (Object(resource) !== resource) throw errors().invalidArgType('resource', 'object', resource);
  return new Promise((resolve) => require('../events/statics.js').onAbort(signal, resolve));
}

/** @param {number} errno */
function getSystemErrorName(errno) {
  check.validateNumber(errno, 'err');
  if (errno >= 0 || !Number.isInteger(errno)) throw errors().outOfRange('err', 'a negative integer', errno);
  const numbers = require('../os/index.js').constants.errno;
  return Object.keys(numbers).find((name) => numbers[name] === -errno) ?? `Unknown system error ${errno}`;
}

/** @param {number} [count] */
function getCallSites(count = 10) {
  check.validateInteger(count, 'frameCount', 1, 200);
  const { prepareStackTrace, stackTraceLimit } = Error;
  Object.assign(Error, {
    stackTraceLimit: count,
    prepareStackTrace: (/** @type {Error} */ _, /** @type {unknown} */ sites) => sites,
  });
  try {
    const holder = { stack: /** @type {NodeJS.CallSite[]} */ ([]) };
    Error.captureStackTrace(holder, getCallSites);
    return holder.stack.map((site) => ({
      functionName: site.getFunctionName() ?? '',
      scriptName: site.getFileName(),
      lineNumber: site.getLineNumber(),
      columnNumber: site.getColumnNumber(),
      column: site.getColumnNumber(),
    }));
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}

const util = {
  _extend: (/** @type {object} */ target, /** @type {object} */ source) => Object.assign(target, source),
  aborted,
  callbackify,
  debug: debuglog,
  debuglog,
  deprecate,
  format,
  formatWithOptions,
  getCallSites,
  getSystemErrorName,
  inherits,
  isArray: Array.isArray,
  promisify,
  stripVTControlCharacters,
  styleText,
  toUSVString: (/** @type {unknown} */ value) => Buffer.from(`${value}`).toString(),
};
defineLazy(util, ['inspect'], () => require('./inspect.js'));
defineLazy(util, ['isDeepStrictEqual'], () => require('./equal.js'));
defineLazy(util, ['parseArgs'], () => require('./args.js'));
defineLazy(util, ['types'], () => ({ types: require('./types.js') }));
defineLazy(util, ['TextDecoder', 'TextEncoder'], () => require('../encoding/index.js'));

module.exports = /** @type {any} */ (util);

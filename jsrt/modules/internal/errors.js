'use strict';
// Errors that carry Node's codes and messages. Each function returns the error; the caller throws it.

const PRIMITIVE_NAMES = ['string', 'function', 'number', 'object', 'boolean', 'bigint', 'symbol'];
const MAX_QUOTED_STRING = 28;
const MAX_QUOTED_VALUE = 128;

/** @type {(value: unknown, options?: object) => string} */
const inspect = (value, options) => require('../util/inspect.js').inspect(value, options);

/** @this {Error & {code: string}} */
function toStringWithCode() {
  return `${this.name} [${this.code}]: ${this.message}`;
}

/**
 * @param {new (message: string) => Error} Class
 * @param {string} code
 * @param {string} message
 * @returns {Error & {code: string} & Record<string, any>}
 */
function codedError(Class, code, message) {
  const error = Object.assign(new Class(message), { code });
  error.stack = String(error.stack).replace(error.name, `${error.name} [${code}]`);
  return Object.defineProperty(error, 'toString', { value: toStringWithCode, writable: true, configurable: true });
}

/** @param {string[]} words */
function anyOf(words) {
  return words.length < 3 ? words.join(' or ') : `${words.slice(0, -1).join(', ')}, or ${words.at(-1)}`;
}

/** @param {string | string[]} expected Names of types ("string") and classes ("Buffer"), or a phrase. */
function describeExpected(expected) {
  const names = Array.isArray(expected) ? expected : [expected];
  const types = [];
  const classes = [];
  const phrases = [];
  for (const name of names) {
    if (PRIMITIVE_NAMES.includes(name) || name === 'Object' || name === 'Function') types.push(name.toLowerCase());
    else if (/^[A-Z]\w*$/.test(name)) classes.push(name);
    else phrases.push(name);
  }
  if (classes.length > 0 && types.includes('object')) {
    types.splice(types.indexOf('object'), 1);
    classes.push('Object');
  }
  const parts = [];
  if (types.length > 0) parts.push(`${types.length > 1 ? 'one of type' : 'of type'} ${anyOf(types)}`);
  if (classes.length > 0) parts.push(`an instance of ${anyOf(classes)}`);
  if (phrases.length > 0) parts.push(`${phrases.length > 1 ? 'one of ' : ''}${anyOf(phrases)}`);
  return parts.join(' or ');
}

/**
 * Says what a value is, as in "type number (5)" or "an instance of Map".
 * @param {any} value
 */
function describeActual(value) {
  if (value === null || value === undefined) return String(value);
  if (typeof value === 'function') return `function ${value.name}`;
  if (typeof value === 'object') {
    return value.constructor?.name ? `an instance of ${value.constructor.name}` : inspect(value, { depth: -1 });
  }
  if (typeof value !== 'string') return `type ${typeof value} (${inspect(value)})`;
  const text = value.length > MAX_QUOTED_STRING ? `${value.slice(0, MAX_QUOTED_STRING - 3)}...` : value;
  return `type string (${text.includes("'") ? JSON.stringify(text) : `'${text}'`})`;
}

/** @param {string} name */
const role = (name) => (name.includes('.') ? 'property' : 'argument');

/** @type {(name: string, expected: string | string[], actual: unknown) => ReturnType<typeof codedError>} */
function invalidArgType(name, expected, actual) {
  const subject = name.endsWith(' argument') ? name : `"${name}" ${role(name)}`;
  const message = `The ${subject} must be ${describeExpected(expected)}. Received ${describeActual(actual)}`;
  return codedError(TypeError, 'ERR_INVALID_ARG_TYPE', message);
}

/** @type {(name: string, value: unknown, reason?: string) => ReturnType<typeof codedError>} */
function invalidArgValue(name, value, reason = 'is invalid') {
  const shown = inspect(value);
  const received = shown.length > MAX_QUOTED_VALUE ? `${shown.slice(0, MAX_QUOTED_VALUE)}...` : shown;
  return codedError(TypeError, 'ERR_INVALID_ARG_VALUE', `The ${role(name)} '${name}' ${reason}. Received ${received}`);
}

/** @type {(expected: string, name: string, value: unknown) => ReturnType<typeof codedError>} */
function invalidReturnValue(expected, name, value) {
  const message = `Expected ${expected} to be returned from the "${name}" function but got ${describeActual(value)}.`;
  return codedError(TypeError, 'ERR_INVALID_RETURN_VALUE', message);
}

/** @type {(name: string, range: string, actual: any) => ReturnType<typeof codedError>} */
function outOfRange(name, range, actual) {
  const huge = (Number.isInteger(actual) || typeof actual === 'bigint') && Math.abs(Number(actual)) > 2 ** 32;
  const received = inspect(actual, { numericSeparator: huge });
  const message = `The value of "${name}" is out of range. It must be ${range}. Received ${received}`;
  return codedError(RangeError, 'ERR_OUT_OF_RANGE', message);
}

/** @param {...string} names */
function missingArgs(...names) {
  const list = names.map((name) => `"${name}"`).join(' and ');
  const noun = names.length > 1 ? 'arguments' : 'argument';
  return codedError(TypeError, 'ERR_MISSING_ARGS', `The ${list} ${noun} must be specified`);
}

class AbortError extends Error {
  code = 'ABORT_ERR';
  name = 'AbortError';
}

/** @param {{reason?: unknown} | null} [signal] The signal whose reason is the cause. */
function abortError(signal) {
  return new AbortError('The operation was aborted', signal ? { cause: signal.reason } : undefined);
}

/** @param {string} feature */
function unsupported(feature) {
  const message = `${feature} is not supported on loopscope's built-in loop; use "loopscope exec -- node FILE" to run this program on Node.js`;
  return codedError(Error, 'ERR_NOT_SUPPORTED', message);
}

module.exports = {
  abortError,
  codedError,
  invalidArgType,
  invalidArgValue,
  invalidReturnValue,
  missingArgs,
  outOfRange,
  unsupported,
};

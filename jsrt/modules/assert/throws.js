'use strict';
// Assertions about what a function throws or a promise rejects with.

const { invalidArgType, invalidArgValue, invalidReturnValue } = require('../internal/errors.js');
const { validateFunction } = require('../internal/validate.js');
const { isDeepStrictEqual } = require('../util/equal.js');
const { inspect } = require('../util/inspect.js');
const { AssertionError, describe } = require('./error.js');

/** @typedef {{error: any} | undefined} Outcome What was thrown, if anything was. */
/** @typedef {(operator: string, outcome: Outcome, expected: any, message: any) => void} Verdict */

/** @param {any} fn */
const isErrorClass = (fn) => fn === Error || Object.prototype.isPrototypeOf.call(Error, fn);

/** @param {string} operator */
const noun = (operator) => (/reject/i.test(operator) ? 'rejection' : 'exception');

/** @type {(error: any, expected: any) => string | undefined} */
function propertyMismatch(error, expected) {
  if (typeof error !== 'object' || error === null) return describe(error, expected, 'deepStrictEqual');
  const keys = [...Object.keys(expected), ...(expected instanceof Error ? ['name', 'message'] : [])];
  if (keys.length === 0) throw invalidArgValue('error', expected, 'may not be an empty object');
  /** @param {string} key */
  const matches = (key) =>
    (typeof error[key] === 'string' && expected[key] instanceof RegExp && expected[key].test(error[key])) ||
    (key in error && isDeepStrictEqual(error[key], expected[key]));
  if (keys.every(matches)) return undefined;
  const found = Object.fromEntries(keys.filter((key) => key in error).map((key) => [key, error[key]]));
  const wanted = Object.fromEntries(keys.map((key) => [key, matches(key) ? error[key] : expected[key]]));
  return describe(found, wanted, 'deepStrictEqual');
}

/**
 * Says how error falls short of what was expected, if it does.
 * @type {(error: any, expected: any) => string | undefined}
 */
function mismatch(error, expected) {
  if (expected instanceof RegExp) {
    if (expected.test(String(error))) return undefined;
    return `The input did not match the regular expression ${expected}. Input:\n\n${inspect(String(error))}\n`;
  }
  if (typeof expected !== 'function') return propertyMismatch(error, expected);
  if (expected.prototype !== undefined && error instanceof expected) return undefined;
  if (isErrorClass(expected)) {
    const received = error instanceof Error ? error.constructor.name : inspect(error, { depth: -1 });
    const detail = error instanceof Error && error.message ? `\n\nError message:\n\n${error.message}` : '';
    return `The error is expected to be an instance of "${expected.name}". Received "${received}"${detail}`;
  }
  const verdict = expected.call({}, error);
  if (verdict === true) return undefined;
  const subject = `The ${expected.name ? `"${expected.name}" ` : ''}validation function`;
  const detail = error instanceof Error ? `\n\nCaught error:\n\n${error}` : '';
  return `${subject} is expected to return "true". Received ${inspect(verdict)}${detail}`;
}

/** @type {Verdict} */
function expectError(operator, outcome, expected, message) {
  if (typeof expected === 'string' && message === undefined) [expected, message] = [undefined, expected];
  if (expected != null && Object(expected) !== expected) {
    throw invalidArgType('error', ['function', 'Error', 'RegExp', 'Object'], expected);
  }
  if (!outcome) {
    const text = `Missing expected ${noun(operator)}${expected?.name ? ` (${expected.name})` : ''}`;
    throw new AssertionError({ expected, operator, message: message ? `${text}: ${message}` : `${text}.` });
  }
  const problem = expected && mismatch(outcome.error, expected);
  if (!problem) return;
  throw new AssertionError({
    actual: outcome.error,
    expected,
    operator,
    message: message ?? problem,
    generatedMessage: !message,
  });
}

/** @type {Verdict} */
function expectNoError(operator, outcome, expected, message) {
  if (!outcome) return;
  if (typeof expected === 'string') [expected, message] = [undefined, expected];
  const { error } = outcome;
  if (expected && mismatch(error, expected)) throw error;
  const text = `Got unwanted ${noun(operator)}${message ? `: ${message}` : '.'}\nActual message: "${error?.message}"`;
  throw new AssertionError({ actual: error, expected, operator, message: text });
}

/** @type {(fn: any) => Outcome} */
function attempt(fn) {
  validateFunction(fn, 'fn');
  try {
    fn();
    return undefined;
  } catch (error) {
    return { error };
  }
}

/** @type {(subject: any) => Promise<Outcome>} */
async function settle(subject) {
  const isFunction = typeof subject === 'function';
  const promise = isFunction ? subject() : subject;
  if (typeof promise?.then !== 'function' || typeof promise.catch !== 'function') {
    if (isFunction) throw invalidReturnValue('instance of Promise', 'promiseFn', promise);
    throw invalidArgType('promiseFn', ['function', 'Promise'], subject);
  }
  try {
    await promise;
    return undefined;
  } catch (error) {
    return { error };
  }
}

/** @type {Record<string, (subject: any, expected?: any, message?: any) => void | Promise<void>>} */
module.exports = {
  throws: (fn, expected, message) => expectError('throws', attempt(fn), expected, message),
  doesNotThrow: (fn, expected, message) => expectNoError('doesNotThrow', attempt(fn), expected, message),
  rejects: async (subject, expected, message) => expectError('rejects', await settle(subject), expected, message),
  doesNotReject: async (subject, expected, message) =>
    expectNoError('doesNotReject', await settle(subject), expected, message),
};

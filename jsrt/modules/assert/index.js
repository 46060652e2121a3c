'use strict';

const { invalidArgType, missingArgs } = require('../internal/errors.js');
const { isDeepEqual, isDeepStrictEqual, isPartialDeepStrictEqual } = require('../util/equal.js');
const { inspect } = require('../util/inspect.js');
const { AssertionError } = require('./error.js');

/** @typedef {(...args: any[]) => void} Assertion */

/**
 * @param {unknown} message The caller's, which may be an error to throw in place of ours.
 * @param {object} details
 * @param {string} [fallback] The message if the caller gave none and the operator implies none.
 */
function failure(message, details, fallback) {
  if (message instanceof Error) return message;
  return new AssertionError({ ...details, message: message ?? fallback, generatedMessage: message == null });
}

/** @returns {any} A function of its own, since assert and assert.strict carry different methods. */
function makeOk() {
  /** @type {Assertion} */
  const ok = (...args) => {
    if (args[0]) return;
    const fallback =
      args.length === 0 ? 'No value argument passed to `assert.ok()`' : 'The expression evaluated to a falsy value';
    throw failure(args[1], { actual: args[0], expected: true, operator: '==', stackStartFn: ok }, fallback);
  };
  return ok;
}

/** @type {(operator: string, test: (a: any, b: any) => boolean, wanted: boolean) => Assertion} */
function comparison(operator, test, wanted) {
  return function compare(...args) {
    if (args.length < 2) throw missingArgs('actual', 'expected');
    const [actual, expected, message] = args;
    if (test(actual, expected) !== wanted)
      throw failure(message, { actual, expected, operator, stackStartFn: compare });
  };
}

/** @type {(operator: string, wanted: boolean, complaint: string) => Assertion} */
function matching(operator, wanted, complaint) {
  return function match(actual, expected, message) {
    if (!(expected instanceof RegExp)) throw invalidArgType('regexp', 'RegExp', expected);
    if (typeof actual === 'string' && expected.test(actual) === wanted) return;
    const fallback =
      typeof actual === 'string'
        ? `The input ${complaint} the regular expression ${expected}. Input:\n\n${inspect(actual)}\n`
        : `The "string" argument must be of type string. Received type ${typeof actual} (${inspect(actual)})`;
    throw failure(message, { actual, expected, operator, stackStartFn: match }, fallback);
  };
}

/** @type {Assertion} */
function fail(message) {
  throw failure(message, { operator: 'fail', stackStartFn: fail }, 'Failed');
}

/** @type {Assertion} */
function ifError(actual) {
  if (actual == null) return;
  const shown = typeof actual.message === 'string' ? actual.message || actual.constructor?.name : inspect(actual);
  const message = `ifError got unwanted exception: ${shown}`;
  throw failure(message, { actual, expected: null, operator: 'ifError', stackStartFn: ifError });
}

/** @type {(a: unknown, b: unknown) => boolean} */
const isLooselyEqual = (a, b) => a == b || Object.is(a, b);

const assert = makeOk();
Object.assign(assert, require('./throws.js'), {
  AssertionError,
  ok: assert,
  fail,
  ifError,
  equal: comparison('==', isLooselyEqual, true),
  notEqual: comparison('!=', isLooselyEqual, false),
  strictEqual: comparison('strictEqual', Object.is, true),
  notStrictEqual: comparison('notStrictEqual', Object.is, false),
  deepEqual: comparison('deepEqual', isDeepEqual, true),
  notDeepEqual: comparison('notDeepEqual', isDeepEqual, false),
  deepStrictEqual: comparison('deepStrictEqual', isDeepStrictEqual, true),
  notDeepStrictEqual: comparison('notDeepStrictEqual', isDeepStrictEqual, false),
  partialDeepStrictEqual: comparison('partialDeepStrictEqual', isPartialDeepStrictEqual, true),
  match: matching('match', true, 'did not match'),
  doesNotMatch: matching('doesNotMatch', false, 'was expected to not match'),
});

assert.strict = makeOk();
Object.assign(assert.strict, assert, {
  equal: assert.strictEqual,
  notEqual: assert.notStrictEqual,
  deepEqual: assert.deepStrictEqual,
  notDeepEqual: assert.notDeepStrictEqual,
});

module.exports = assert;

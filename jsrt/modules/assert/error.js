'use strict';
// AssertionError, and the messages that it writes for failed comparisons.

const { validateObject } = require('../internal/validate.js');
const { inspect } = require('../util/inspect.js');

/** Two values that together are no longer than this are shown on one line. */
const MAX_INLINE = 12;
/** The most pairs of lines that a diff compares. Beyond it, the differing parts are shown whole. */
const MAX_DIFF_CELLS = 250_000;

/** @type {Record<string, string>} */
const HEADINGS = {
  strictEqual: 'Expected values to be strictly equal:',
  deepStrictEqual: 'Expected values to be strictly deep-equal:',
  partialDeepStrictEqual: 'Expected values to be partially and strictly deep-equal:',
  notStrictEqual: 'Expected "actual" to be strictly unequal to:',
  notDeepStrictEqual: 'Expected "actual" not to be strictly deep-equal to:',
  notDeepEqual: 'Expected "actual" not to be loosely deep-equal to:',
};

/** @param {unknown} value */
const show = (value) =>
  inspect(value, {
    compact: false,
    customInspect: false,
    depth: null,
    maxArrayLength: null,
    sorted: true,
    getters: true,
  });

/** @param {unknown} value */
const isReference = (value) => Object(value) === value;

/**
 * Marks the lines that only actual has with "+", and those that only expected has with "-".
 * @type {(actual: string[], expected: string[]) => string[]}
 */
function diffLines(actual, expected) {
  /** @type {(i: number, j: number) => boolean} */
  const same = (i, j) =>
    actual[i] === expected[j] || `${actual[i]},` === expected[j] || actual[i] === `${expected[j]},`;
  // common[i][j] is the most lines that actual from i and expected from j have in common.
  /** @type {Uint32Array[]} */
  const common = [];
  if (actual.length * expected.length <= MAX_DIFF_CELLS) {
    for (let i = actual.length; i >= 0; i--) {
      common[i] = new Uint32Array(expected.length + 1);
      for (let j = expected.length - 1; j >= 0 && i < actual.length; j--) {
        common[i][j] = same(i, j) ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
      }
    }
  }
  const lines = [];
  for (let i = 0, j = 0; i < actual.length || j < expected.length;) {
    const both = i < actual.length && j < expected.length;
    if (both && same(i, j)) {
      lines.push(`  ${actual[i].length > expected[j].length ? actual[i] : expected[j]}`);
      i++;
      j++;
    } else if (both ? !(common[i + 1]?.[j] < common[i]?.[j + 1]) : i < actual.length) {
      lines.push(`+ ${actual[i++]}`);
    } else {
      lines.push(`- ${expected[j++]}`);
    }
  }
  return lines;
}

/** @type {(actual: unknown, expected: unknown, operator: string) => string} */
function describeDifference(actual, expected, operator) {
  const [left, right] = [show(actual), show(expected)];
  const references = isReference(actual) && isReference(expected);
  if (left === right && references && operator === 'strictEqual') {
    return `Values have same structure but are not reference-equal:\n\n${left}\n`;
  }
  const heading =
    references && operator === 'strictEqual'
      ? 'Expected "actual" to be reference-equal to "expected":'
      : HEADINGS[operator];
  const quotes = [actual, expected].filter((value) => typeof value === 'string').length * 2;
  const isShort = left.length + right.length - quotes <= MAX_INLINE && !`${left}${right}`.includes('\n');
  if (isShort && !references && (actual !== 0 || expected !== 0)) return `${heading}\n\n${left} !== ${right}\n`;
  return `${heading}\n+ actual - expected\n\n${diffLines(left.split('\n'), right.split('\n')).join('\n')}\n`;
}

/** @type {(actual: unknown, expected: unknown, operator: string) => string} */
function describe(actual, expected, operator) {
  if (['strictEqual', 'deepStrictEqual', 'partialDeepStrictEqual'].includes(operator)) {
    return describeDifference(actual, expected, operator);
  }
  const shown = show(actual);
  if (operator === 'deepEqual') {
    return `Expected values to be loosely deep-equal:\n\n${shown}\n\nshould loosely deep-equal\n\n${show(expected)}`;
  }
  if (!HEADINGS[operator]) return `${shown} ${operator} ${show(expected)}`;
  const heading =
    operator === 'notStrictEqual' && isReference(actual)
      ? 'Expected "actual" not to be reference-equal to "expected":'
      : HEADINGS[operator];
  if (operator === 'notDeepEqual') return `${heading}\n\n${shown}`;
  return shown.includes('\n') ? `${heading}\n\n${shown}\n` : `${heading}${shown.length > 5 ? '\n\n' : ' '}${shown}`;
}

class AssertionError extends Error {
  /** @param {any} options */
  constructor(options) {
    validateObject(options, 'options');
    const { message, actual, expected, operator } = options;
    super(message == null ? describe(actual, expected, operator) : String(message));
    Object.defineProperty(this, 'name', { value: 'AssertionError', writable: true, configurable: true });
    this.generatedMessage = options.generatedMessage ?? !message;
    this.code = 'ERR_ASSERTION';
    this.actual = actual;
    this.expected = expected;
    this.operator = operator;
    Error.captureStackTrace(this, options.stackStartFn ?? new.target);
    this.stack = String(this.stack).replace('AssertionError', 'AssertionError [ERR_ASSERTION]');
  }

  toString() {
    return `${this.name} [${this.code}]: ${this.message}`;
  }
}

module.exports = { AssertionError, describe };

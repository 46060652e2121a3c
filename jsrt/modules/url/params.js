'use strict';

const { codedError, missingArgs } = require('../internal/errors.js');
const { validateFunction } = require('../internal/validate.js');

const native = binding('querystring');

/** @typedef {[name: string, value: string]} Pair */

/** @param {string} query @returns {Pair[]} */
function parsePairs(query) {
  const fields = native.pairs(query.startsWith('?') ? query.slice(1) : query, '&', '=');
  /** @type {Pair[]} */
  const pairs = [];
  for (let i = 0; i < fields.length; i += 2) pairs.push([fields[i], fields[i + 1]]);
  return pairs;
}

/** @param {any} source @returns {Pair} */
function toPair(source) {
  const pair = typeof source === 'object' && source?.[Symbol.iterator] ? Array.from(source) : [];
  if (pair.length === 2) return [`${pair[0]}`, `${pair[1]}`];
  throw codedError(TypeError, 'ERR_INVALID_TUPLE', 'Each query pair must be an iterable [name, value] tuple');
}

/**
 * Gives a URL's parameters their new query, and the function to call when they change. Only URL may.
 * @type {(params: URLSearchParams, query: string, changed: () => void) => void}
 */
let attach;

class URLSearchParams {
  /** @type {Pair[]} */
  #pairs;
  #changed = () => {};

  static {
    attach = (params, query, changed) => {
      params.#pairs = parsePairs(query);
      params.#changed = changed;
    };
  }

  /** @param {any} [source] */
  constructor(source = '') {
    if (typeof source !== 'object' || source === null) this.#pairs = parsePairs(`${source}`);
    else this.#pairs = Array.from(source[Symbol.iterator] ? source : Object.entries(source), toPair);
  }

  get size() {
    return this.#pairs.length;
  }

  /** @param {unknown} name @param {unknown} value */
  append(name, value) {
    if (arguments.length < 2) throw missingArgs('name', 'value');
    this.#pairs.push([`${name}`, `${value}`]);
    this.#changed();
  }

  /** @param {unknown} name @param {unknown} [value] */
  delete(name, value) {
    const matches = matcher(arguments.length, name, value);
    this.#pairs = this.#pairs.filter((pair) => !matches(pair));
    this.#changed();
  }

  /** @param {unknown} name */
  get(name) {
    return this.#pairs.find(matcher(arguments.length, name))?.[1] ?? null;
  }

  /** @param {unknown} name */
  getAll(name) {
    return this.#pairs.filter(matcher(arguments.length, name)).map((pair) => pair[1]);
  }

  /** @param {unknown} name @param {unknown} [value] */
  has(name, value) {
    return this.#pairs.some(matcher(arguments.length, name, value));
  }

  /** @param {unknown} name @param {unknown} value */
  set(name, value) {
    if (arguments.length < 2) throw missingArgs('name', 'value');
    const matches = matcher(1, name);
    const first = this.#pairs.findIndex(matches);
    if (first >= 0) this.#pairs = this.#pairs.filter((pair, i) => i <= first || !matches(pair));
    this.#pairs[first < 0 ? this.#pairs.length : first] = [`${name}`, `${value}`];
    this.#changed();
  }

  sort() {
    this.#pairs.sort(([a], [b]) => Number(a > b) - Number(a < b));
    this.#changed();
  }

  /** @param {Function} visit @param {unknown} [receiver] */
  forEach(visit, receiver) {
    validateFunction(visit, 'callback');
    for (const [name, value] of this.entries()) visit.call(receiver, value, name, this);
  }

  *entries() {
    for (let i = 0; i < this.#pairs.length; i++) yield [...this.#pairs[i]];
  }

  *keys() {
    for (const [name] of this.entries()) yield name;
  }

  *values() {
    for (const [, value] of this.entries()) yield value;
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  toString() {
    return this.#pairs.map((pair) => `${native.escapeForm(pair[0])}=${native.escapeForm(pair[1])}`).join('&');
  }

  get [Symbol.toStringTag]() {
    return 'URLSearchParams';
  }

  /** @param {number} _depth @param {object} options @param {Function} inspect */
  [Symbol.for('nodejs.util.inspect.custom')](_depth, options, inspect) {
    const shown = this.#pairs.map((pair) => pair.map((text) => inspect(text, options)).join(' => '));
    return `URLSearchParams {${shown.length > 0 ? ` ${shown.join(', ')} ` : ''}}`;
  }
}

/** @param {number} given How many arguments the caller had. @param {unknown} name @param {unknown} [value] */
function matcher(given, name, value) {
  if (given === 0) throw missingArgs('name');
  name = `${name}`;
  if (value !== undefined) value = `${value}`;
  return (/** @type {Pair} */ pair) => pair[0] === name && (value === undefined || pair[1] === value);
}

module.exports = { URLSearchParams, attach };

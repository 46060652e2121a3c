'use strict';
// The Headers of the Fetch standard.

const { fieldKey } = binding('http');

/** @type {(name: unknown, method: string) => string} */
function toKey(name, method) {
  const key = fieldKey(`${name}`);
  if (key === undefined) throw new TypeError(`Headers.${method}: "${name}" is an invalid header name.`);
  return key;
}

/** @type {(value: unknown, method: string) => string} */
function toValue(value, method) {
  const text = `${value}`.replace(/^[\t\n\r ]+|[\t\n\r ]+$/g, '');
  if (/[\0\r\n\u0100-\uffff]/.test(text))
    throw new TypeError(`Headers.${method}: "${text}" is an invalid header value.`);
  return text;
}

/** @type {WeakSet<Headers>} */
const immutable = new WeakSet();

class Headers {
  /** @type {Map<string, string[]>} */
  #values = new Map();

  /** @param {any} [init] */
  constructor(init = undefined) {
    if (init === undefined) return;
    if (init === null || typeof init !== 'object') throw new TypeError('Headers constructor: init must be an object.');
    for (const pair of Symbol.iterator in init ? init : Object.entries(init)) {
      const parts = typeof pair === 'string' ? [pair] : [...pair];
      if (parts.length !== 2) {
        throw new TypeError(`Headers constructor: expected name/value pair to be length 2, found ${parts.length}.`);
      }
      this.append(parts[0], parts[1]);
    }
  }

  #mutable() {
    if (immutable.has(this)) throw new TypeError('immutable');
    return this.#values;
  }

  /** @param {string} name @param {unknown} value */
  append(name, value) {
    const [key, text] = [toKey(name, 'append'), toValue(value, 'append')];
    const values = this.#mutable();
    if (values.has(key)) values.get(key).push(text);
    else values.set(key, [text]);
  }

  /** @param {string} name @param {unknown} value */
  set(name, value) {
    this.#mutable().set(toKey(name, 'set'), [toValue(value, 'set')]);
  }

  /** @param {string} name */
  delete(name) {
    this.#mutable().delete(toKey(name, 'delete'));
  }

  /** @param {string} name */
  get(name) {
    const key = toKey(name, 'get');
    return this.#values.get(key)?.join(key === 'cookie' ? '; ' : ', ') ?? null;
  }

  /** @param {string} name */
  has(name) {
    return this.#values.has(toKey(name, 'has'));
  }

  getSetCookie() {
    return [...(this.#values.get('set-cookie') ?? [])];
  }

  /** @param {(value: string, name: string, headers: Headers) => void} callback @param {unknown} [receiver] */
  forEach(callback, receiver) {
    for (const [name, value] of this) callback.call(receiver, value, name, this);
  }

  entries() {
    const values = (/** @type {string} */ key) => (key === 'set-cookie' ? this.getSetCookie() : [this.get(key)]);
    const keys = [...this.#values.keys()].sort();
    return keys.flatMap((key) => values(key).map((value) => [key, value])).values();
  }

  keys() {
    return Array.from(this, (pair) => pair[0]).values();
  }

  values() {
    return Array.from(this, (pair) => pair[1]).values();
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  get [Symbol.toStringTag]() {
    return 'Headers';
  }

  /** @param {number} _depth @param {object} options @param {Function} inspect */
  [Symbol.for('nodejs.util.inspect.custom')](_depth, options, inspect) {
    return `Headers ${inspect(Object.fromEntries(this), options)}`;
  }
}

module.exports = { Headers, immutable };

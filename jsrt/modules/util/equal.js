'use strict';
// Deep comparison, for util.isDeepStrictEqual and assert.

const types = require('./types.js');

const { kindOf } = binding('util');
const { propertyIsEnumerable, toString } = Object.prototype;

/** Listing a longer one's keys would cost far more than comparing its items, so only those are compared. */
const MAX_TYPED_ARRAY_FOR_KEYS = 10_000;

/** @param {unknown} value */
const isObject = (value) => typeof value === 'object' && value !== null;

/** @param {any} view An ArrayBuffer, or a view of one. */
const bytesOf = (view) =>
  ArrayBuffer.isView(view) ? Buffer.from(view.buffer, view.byteOffset, view.byteLength) : Buffer.from(view);

/** One comparison of two values. */
class Comparison {
  /** The pairs being compared. A cycle that comes back to one is taken as equal. @type {Map<object, Set<object>>} */
  open = new Map();

  /** @param {'loose' | 'strict' | 'partial'} mode In a partial one, the first value may hold more than the second. */
  constructor(mode) {
    this.loose = mode === 'loose';
    this.partial = mode === 'partial';
  }

  /** @type {(a: any, b: any) => boolean} */
  equal(a, b) {
    if (Object.is(a, b)) return true;
    if (!isObject(a) || !isObject(b)) return this.loose && !isObject(a) && !isObject(b) && a == b;
    if (toString.call(a) !== toString.call(b)) return false;
    if (!this.loose && !this.partial && Object.getPrototypeOf(a) !== Object.getPrototypeOf(b)) return false;
    const partners = this.open.get(a) ?? new Set();
    if (partners.has(b)) return true;
    this.open.set(a, partners.add(b));
    const same = this.sameContents(a, b) && this.sameProperties(a, b);
    partners.delete(b);
    return same;
  }

  /** @type {(a: number, b: number) => boolean} */
  sameSize(a, b) {
    return this.partial ? a >= b : a === b;
  }

  /**
   * Compares what objects hold other than in enumerable properties.
   * @type {(a: any, b: any) => boolean}
   */
  sameContents(a, b) {
    if (Array.isArray(a) || ArrayBuffer.isView(a)) return Array.isArray(a) === Array.isArray(b) && this.sameItems(a, b);
    const kind = kindOf(a);
    if (kind !== kindOf(b) && kind !== 'Proxy' && kindOf(b) !== 'Proxy') return false;
    switch (kind) {
      case 'Date':
        return Object.is(a.getTime(), b.getTime());
      case 'RegExp':
        return a.source === b.source && a.flags === b.flags && a.lastIndex === b.lastIndex;
      case 'ArrayBuffer':
        return bytesOf(a).equals(bytesOf(b));
      case 'Set':
        return this.sameMembers(a, b, (key) => a.has(key) && b.has(key));
      case 'Map':
        return this.sameMembers(a, b, (key) => a.has(key) && b.has(key) && this.equal(a.get(key), b.get(key)));
      case 'Promise':
        return false;
    }
    if (a instanceof Error) {
      const skipped = (/** @type {string} */ key) => this.partial && (b[key] === undefined || b[key] === '');
      return ['name', 'message', 'cause', 'errors'].every(
        (key) => skipped(key) || this.equal(Reflect.get(a, key), b[key]),
      );
    }
    if (a instanceof WeakMap || a instanceof WeakSet) return false;
    if (a[Symbol.toStringTag] === 'URL') return a.href === b.href;
    return !types.isBoxedPrimitive(a) || Object.is(a.valueOf(), b.valueOf());
  }

  /** @type {(a: any, b: any) => boolean} */
  sameItems(a, b) {
    if (this.partial && !types.isDataView(a)) {
      let found = 0;
      for (let i = 0; i < a.length && found < b.length; i++) if (this.equal(a[i], b[found])) found++;
      return found === b.length;
    }
    // An array's items are among its properties.
    if (Array.isArray(a)) return a.length === b.length;
    if (!this.loose || types.isDataView(a)) return bytesOf(a).equals(bytesOf(b));
    return a.length === b.length && a.every((/** @type {number} */ item, /** @type {number} */ i) => item === b[i]);
  }

  /**
   * Pairs off the entries of two Sets or Maps.
   * @type {(a: any, b: any, isShared: (key: unknown) => boolean) => boolean}
   */
  sameMembers(a, b, isShared) {
    if (!this.sameSize(a.size, b.size)) return false;
    const shared = new Set([...b.keys()].filter(isShared));
    const rest = (/** @type {any} */ side) => [...side.entries()].filter(([key]) => !shared.has(key));
    const candidates = rest(a);
    return rest(b).every(([key, value]) => {
      const at = candidates.findIndex(
        (entry) =>
          this.equal(entry[0], key) && ((value === key && entry[1] === entry[0]) || this.equal(entry[1], value)),
      );
      return at !== -1 && candidates.splice(at, 1);
    });
  }

  /** @type {(object: any) => PropertyKey[]} */
  keys(object) {
    const symbols = Object.getOwnPropertySymbols(object).filter(
      (key) => !this.loose && propertyIsEnumerable.call(object, key),
    );
    const isTyped = types.isTypedArray(object);
    if (isTyped && object.length > MAX_TYPED_ARRAY_FOR_KEYS) return symbols;
    const names = Object.keys(object);
    return [...(isTyped || (this.partial && Array.isArray(object)) ? names.slice(object.length) : names), ...symbols];
  }

  /** @type {(a: any, b: any) => boolean} */
  sameProperties(a, b) {
    const keys = this.keys(b);
    if (!this.sameSize(this.keys(a).length, keys.length)) return false;
    for (const key of keys) if (!propertyIsEnumerable.call(a, key) || !this.equal(a[key], b[key])) return false;
    return true;
  }
}

/** @type {(mode: 'loose' | 'strict' | 'partial') => (a: unknown, b: unknown) => boolean} */
const comparer = (mode) => (a, b) => new Comparison(mode).equal(a, b);

module.exports = {
  isDeepEqual: comparer('loose'),
  isDeepStrictEqual: comparer('strict'),
  isPartialDeepStrictEqual: comparer('partial'),
};

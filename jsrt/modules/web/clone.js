'use strict';

const { missingArgs } = require('../internal/errors.js');
const types = require('../util/types.js');
const { DOMException } = require('./exception.js');

const { detach, kindOf } = binding('util');
const ERROR_CLASSES = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];

/** @param {string} message */
const cloneError = (message) => new DOMException(message, 'DataCloneError');

/** @type {(target: object, key: string, value: unknown, enumerable: boolean) => void} */
function define(target, key, value, enumerable) {
  Object.defineProperty(target, key, { value, enumerable, writable: true, configurable: true });
}

/** One deep copy. It works from a list, so that nesting is not limited by the stack. */
class Cloner {
  /** @type {Map<unknown, unknown>} */
  copies = new Map();
  /** What fills the copies made so far. @type {(() => void)[]} */
  pending = [];

  /** @type {(value: any) => any} */
  copy(value) {
    if (typeof value === 'function' || typeof value === 'symbol')
      throw cloneError(`${String(value)} could not be cloned.`);
    if (typeof value !== 'object' || value === null) return value;
    if (!this.copies.has(value)) this.copies.set(value, this.create(value));
    return this.copies.get(value);
  }

  /** @type {(copy: any, fill: (copy: any) => void) => any} */
  later(copy, fill) {
    this.pending.push(() => fill(copy));
    return copy;
  }

  /** @type {(error: any) => Error} */
  createError(error) {
    const Class = ERROR_CLASSES.find(({ name }) => name === error.name) ?? Error;
    const copy = error instanceof DOMException ? new DOMException(error.message, error.name) : new Class(error.message);
    define(copy, 'stack', error.stack, false);
    return this.later(
      copy,
      () => Object.hasOwn(error, 'cause') && define(copy, 'cause', this.copy(error.cause), false),
    );
  }

  /** @type {(value: any) => unknown} */
  create(value) {
    const kind = kindOf(value);
    switch (kind) {
      case 'Date':
        return new Date(value);
      case 'RegExp':
        return new RegExp(value.source, value.flags);
      case 'ArrayBuffer':
        return value.slice(0);
      case 'Error':
        return this.createError(value);
      case 'Map':
        return this.later(new Map(), (map) =>
          [...value].forEach(([key, item]) => map.set(this.copy(key), this.copy(item))),
        );
      case 'Set':
        return this.later(new Set(), (set) => [...value].forEach((item) => set.add(this.copy(item))));
    }
    if (ArrayBuffer.isView(value)) {
      const { buffer, byteOffset, byteLength, length, [Symbol.toStringTag]: name } = /** @type {any} */ (value);
      return new (Reflect.get(globalThis, name))(this.copy(buffer), byteOffset, length ?? byteLength);
    }
    if (types.isBoxedPrimitive(value)) return Object(this.copy(value.valueOf()));
    if (kind === 'Proxy' || kind === 'Promise' || value instanceof WeakMap || value instanceof WeakSet) {
      throw cloneError(`#<${kind === 'Proxy' ? 'Object' : value.constructor.name}> could not be cloned.`);
    }
    return this.later(kind === 'Array' ? new Array(value.length) : {}, (copy) => {
      for (const key of Object.keys(value)) {
        if (key === '__proto__') define(copy, key, this.copy(value[key]), true);
        else copy[key] = this.copy(value[key]);
      }
    });
  }
}

/**
 * @param {unknown} value
 * @param {Iterable<any>} transfer ArrayBuffers to detach, and ports, which pass as they are.
 */
function cloneWithTransfer(value, transfer) {
  const cloner = new Cloner();
  const moved = [...transfer];
  for (const item of moved) {
    if (item?.[Symbol.toStringTag] === 'MessagePort') cloner.copies.set(item, item);
    else if (!types.isArrayBuffer(item)) throw cloneError('Found invalid object in transferList');
  }
  const copy = cloner.copy(value);
  for (const fill of cloner.pending) fill();
  moved.filter(types.isArrayBuffer).forEach((buffer) => detach(buffer));
  return copy;
}

/** @param {...any} args The value and options. */
function structuredClone(...args) {
  if (args.length === 0) throw missingArgs('value');
  return cloneWithTransfer(args[0], args[1]?.transfer ?? []);
}

module.exports = { cloneWithTransfer, structuredClone };

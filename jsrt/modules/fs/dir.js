'use strict';

const { codedError } = require('../internal/errors.js');
const { AsyncIteratorPrototype } = require('../internal/iterate.js');

/**
 * Runs `action` and reports its outcome later, to the callback if there is one and otherwise as a promise.
 * @param {() => unknown} action @param {Function} [callback]
 */
function later(action, callback) {
  const outcome = new Promise((resolve) => resolve(action()));
  if (!callback) return outcome;
  outcome.then(
    (result) => process.nextTick(callback, null, result),
    (error) => process.nextTick(callback, error),
  );
}

/** A directory's entries, which were all read when it was opened. */
class Dir {
  /** @type {object[] | null} Last first; null once closed. */
  #entries;

  /** @param {string} path @param {object[]} entries */
  constructor(path, entries) {
    this.path = path;
    this.#entries = entries.reverse();
  }

  #remaining() {
    if (!this.#entries) throw codedError(Error, 'ERR_DIR_CLOSED', 'Directory handle was closed');
    return this.#entries;
  }

  readSync() {
    return this.#remaining().pop() ?? null;
  }

  closeSync() {
    this.#remaining();
    this.#entries = null;
  }

  /** @param {Function} [callback] */
  read(callback) {
    return later(() => this.readSync(), callback);
  }

  /** @param {Function} [callback] */
  close(callback) {
    return later(() => this.closeSync(), callback);
  }

  [Symbol.asyncIterator]() {
    /** @returns {Promise<IteratorResult<object>>} */
    const finish = async () => {
      this.#entries = null;
      return { done: true, value: undefined };
    };
    const next = async () => {
      const value = this.readSync();
      return value ? { done: false, value } : finish();
    };
    return { ...AsyncIteratorPrototype, next, return: finish };
  }
}

module.exports = { Dir };

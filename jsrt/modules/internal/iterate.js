'use strict';
// Async iteration for built-ins, which the engine runs as written and so without `for await`.

const AsyncIteratorPrototype = {
  [Symbol.asyncIterator]() {
    return this;
  },
  /** @this {any} */
  async [Symbol.asyncDispose]() {
    await this.return?.();
  },
};

/** @param {any} value */
function isIterable(value) {
  return typeof value?.[Symbol.asyncIterator] === 'function' || typeof value?.[Symbol.iterator] === 'function';
}

/** @type {(iterable: any) => any} */
function iteratorOf(iterable) {
  return iterable[Symbol.asyncIterator] ? iterable[Symbol.asyncIterator]() : iterable[Symbol.iterator]();
}

/** What a visitor of forEach returns to leave the loop. */
const STOP = Symbol('stop');

/**
 * Does what `for await (const value of iterable) await visit(value)` does.
 * @type {(iterable: any, visit: (value: any) => unknown) => Promise<void>}
 */
async function forEach(iterable, visit) {
  const iterator = iteratorOf(iterable);
  const isSync = !iterable[Symbol.asyncIterator];
  for (let step = await iterator.next(); !step.done; step = await iterator.next()) {
    let outcome;
    try {
      outcome = visit(isSync ? await step.value : step.value);
      if (outcome instanceof Promise) outcome = await outcome;
    } catch (error) {
      try {
        await iterator.return?.();
      } catch {
        // The language, too, reports the loop's error rather than the clean-up's.
      }
      throw error;
    }
    if (outcome === STOP) {
      await iterator.return?.();
      return;
    }
  }
}

module.exports = { AsyncIteratorPrototype, STOP, forEach, isIterable, iteratorOf };

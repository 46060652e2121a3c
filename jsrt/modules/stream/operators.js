'use strict';
// The array-like methods of Readable. Each takes the stream first.

const { abortError, codedError, outOfRange } = require('../internal/errors.js');
const { AsyncIteratorPrototype, STOP, forEach: each, isIterable, iteratorOf } = require('../internal/iterate.js');
const { Queue } = require('../internal/queue.js');
const check = require('../internal/validate.js');
const { addAbortSignal } = require('./finished.js');
const { from } = require('./from.js');

/** What a mapping function returns to yield nothing. */
const SKIP = Symbol('skip');

/** @typedef {(value: any, options: {signal: AbortSignal}) => any} Visitor */
/** @typedef {(stream: any, fn: Visitor, options?: any) => any} Operator */

/** @type {(options: any) => AbortSignal | undefined} */
function signalOf(options) {
  if (options == null) return undefined;
  check.validateObject(options, 'options');
  check.validateAbortSignal(options.signal ?? undefined, 'options.signal');
  return options.signal ?? undefined;
}

/** @param {AbortSignal} [signal] */
function throwIfAborted(signal) {
  if (signal?.aborted) throw abortError(signal);
}

/** @type {(next: () => Promise<any>, close: () => unknown) => any} */
function makeIterator(next, close) {
  return Object.assign(Object.create(AsyncIteratorPrototype), {
    next,
    /** @returns {Promise<IteratorResult<unknown>>} */
    async return() {
      await close();
      return { value: undefined, done: true };
    },
  });
}

/**
 * Iterates over fn's results in the stream's order, working ahead as far as the options allow.
 * @type {Operator}
 */
function mapped(stream, fn, options) {
  check.validateFunction(fn, 'fn');
  const outer = signalOf(options);
  const concurrency = Math.floor(options?.concurrency ?? 1);
  const slack = Math.floor(options?.highWaterMark ?? concurrency - 1);
  check.validateInteger(concurrency, 'options.concurrency', 1);
  check.validateInteger(slack, 'options.highWaterMark', 0);

  const context = { signal: AbortSignal.any(outer ? [outer] : []) };
  const results = new Queue();
  let running = 0;
  let started = false;
  let closed = false;
  let wakeProducer = () => {};
  let wakeConsumer = () => {};

  /** @param {Promise<unknown>} result */
  function enqueue(result) {
    running++;
    const settled = () => {
      running--;
      wakeProducer();
    };
    result.then(settled, settled);
    results.push(result);
    wakeConsumer();
  }
  /** @param {unknown} value */
  async function apply(value) {
    throwIfAborted(outer);
    return fn(value, context);
  }
  /** @param {unknown} value */
  async function produce(value) {
    if (!closed) enqueue(apply(value));
    while (!closed && (running >= concurrency || results.length >= concurrency + slack)) {
      await new Promise((resolve) => (wakeProducer = () => resolve(undefined)));
    }
    return closed ? STOP : undefined;
  }
  function close() {
    closed = true;
    wakeProducer();
  }
  async function next() {
    if (!started) {
      each(stream, produce).then(
        () => enqueue(Promise.resolve(STOP)),
        (error) => enqueue(Promise.reject(error)),
      );
    }
    started = true;
    try {
      while (!closed) {
        if (results.length === 0) await new Promise((resolve) => (wakeConsumer = () => resolve(undefined)));
        const value = await results.peek();
        if (value === STOP) break;
        throwIfAborted(outer);
        results.shift();
        wakeProducer();
        if (value !== SKIP) return { value, done: false };
      }
    } catch (error) {
      close();
      throw error;
    }
    close();
    return { value: undefined, done: true };
  }
  return makeIterator(next, close);
}

/** @type {Operator} */
function filtered(stream, fn, options) {
  check.validateFunction(fn, 'fn');
  return mapped(stream, async (value, context) => ((await fn(value, context)) ? value : SKIP), options);
}

/** @type {Operator} */
function flatMap(stream, fn, options) {
  const outer = mapped(stream, fn, options);
  /** @type {any} */
  let inner;
  async function next() {
    for (;;) {
      const step = await inner?.next();
      if (step && !step.done) return step;
      const group = await outer.next();
      if (group.done) return group;
      inner = iteratorOf(isIterable(group.value) ? group.value : [group.value]);
    }
  }
  return from(makeIterator(next, () => Promise.all([inner?.return?.(), outer.return()])));
}

/** @param {unknown} number */
function toCount(number) {
  const count = Number(number) || 0;
  if (count < 0) throw outOfRange('number', '>= 0', count);
  return count;
}

/**
 * The values from position start up to end.
 * @type {(stream: any, start: number, end: number, options: any) => any}
 */
function slice(stream, start, end, options) {
  const signal = signalOf(options);
  const source = iteratorOf(stream);
  let position = 0;
  async function next() {
    throwIfAborted(signal);
    if (end === 0) await source.next(); // Leaving an iterator that never started would not close the stream.
    while (position < end) {
      const step = await source.next();
      throwIfAborted(signal);
      if (step.done || position++ >= start) return step;
    }
    return source.return();
  }
  return from(makeIterator(next, () => source.return()));
}

/** @type {(values: any) => Promise<IteratorResult<unknown>>} */
async function firstOf(values) {
  const step = await values.next();
  await values.return();
  return step;
}

/** @type {(stream: any, reducer: Function, ...rest: any[]) => Promise<unknown>} */
async function reduce(stream, reducer, ...rest) {
  check.validateFunction(reducer, 'reducer');
  const signal = signalOf(rest[1]);
  if (signal)
    addAbortSignal(
      signal,
      stream.on('error', () => {}),
    );
  const controller = new AbortController();
  let total = rest.length > 0 ? rest[0] : SKIP;
  try {
    await each(stream, async (value) => {
      total = total === SKIP ? value : await reducer(total, value, { signal: controller.signal });
    });
  } finally {
    controller.abort();
  }
  if (total !== SKIP) return total;
  throw codedError(TypeError, 'ERR_MISSING_ARGS', 'Reduce of an empty stream requires an initial value');
}

/** @type {(stream: any, options?: any) => Promise<unknown[]>} */
async function toArray(stream, options) {
  const signal = signalOf(options);
  /** @type {unknown[]} */
  const values = [];
  await each(stream, (value) => {
    throwIfAborted(signal);
    values.push(value);
  });
  return values;
}

/** @type {(stream: any, next: any, options?: any) => any} */
function compose(stream, next, options) {
  const signal = signalOf(options);
  const composed = require('./compose.js').compose(stream, next);
  return signal ? addAbortSignal(signal, composed) : composed;
}

/** @type {Record<string, (stream: any, argument: any, options?: any) => any>} */
module.exports = {
  compose,
  flatMap,
  reduce,
  toArray,
  map: (stream, fn, options) => from(mapped(stream, fn, options)),
  filter: (stream, fn, options) => from(filtered(stream, fn, options)),
  drop: (stream, count, options) => slice(stream, toCount(count), Infinity, options),
  take: (stream, count, options) => slice(stream, 0, toCount(count), options),
  find: async (stream, fn, options) => (await firstOf(filtered(stream, fn, options))).value,
  some: async (stream, fn, options) => !(await firstOf(filtered(stream, fn, options))).done,
  async every(stream, fn, options) {
    check.validateFunction(fn, 'fn');
    return (await firstOf(filtered(stream, async (...args) => !(await fn(...args)), options))).done;
  },
  async forEach(stream, fn, options) {
    await each(mapped(stream, fn, options), () => {});
  },
};

const errors = require('../internal/errors.js');
const { validateAbortSignal, validateBoolean, validateNumber, validateObject } = require('../internal/validate.js');

/** @typedef {{signal?: AbortSignal, ref?: boolean}} Options */

/** @type {(options: Options, delay?: number) => Options} */
function check(options, delay) {
  if (delay !== undefined) validateNumber(delay, 'delay');
  validateObject(options, 'options');
  const { signal, ref = true } = options;
  if (signal !== undefined) validateAbortSignal(signal, 'options.signal');
  validateBoolean(ref, 'options.ref');
  if (signal?.aborted) throw errors.abortError(signal);
  return { signal, ref };
}

/**
 * Starts a timer that a signal can cancel, and returns the function that releases both.
 * @param {NodeJS.Timeout | NodeJS.Immediate} timer
 * @param {Options} options
 * @param {() => void} onAbort
 */
function supervise(timer, { signal, ref }, onAbort) {
  const release = () => {
    timer[Symbol.dispose]();
    forgetSignal?.();
  };
  const abort = () => {
    release();
    onAbort();
  };
  if (!ref) timer.unref();
  const forgetSignal = signal && require('../events/statics.js').onAbort(signal, abort);
  return release;
}

/**
 * @param {(done: () => void) => NodeJS.Timeout | NodeJS.Immediate} start
 * @param {unknown} value
 * @param {Options} options
 * @param {number} [delay]
 */
function wait(start, value, options, delay) {
  let release = () => {};
  const promise = new Promise((resolve, reject) => {
    options = check(options, delay);
    const timer = start(() => {
      release();
      resolve(value);
    });
    release = supervise(timer, options, () => reject(errors.abortError(options.signal)));
  });
  // Node settles the abortable form through a finally, and programs can see those turns.
  return options?.signal ? promise.finally(() => {}) : promise;
}

/** @type {(delay?: number, value?: unknown, options?: Options) => Promise<unknown>} */
exports.setTimeout = (delay, value, options = {}) => wait((done) => setTimeout(done, delay), value, options, delay);

/** @type {(value?: unknown, options?: Options) => Promise<unknown>} */
exports.setImmediate = (value, options = {}) => wait(setImmediate, value, options);

/** @type {(delay?: number, value?: unknown, options?: Options) => AsyncGenerator<unknown>} */
exports.setInterval = (delay, value, options = {}) => {
  const { asyncGenerator, Awaited } = require('../module/generators.js');
  return asyncGenerator(undefined, null, function* () {
    const { signal } = (options = check(options, delay));
    let missed = 0;
    /** @type {(value?: unknown) => void} */
    let wake = () => {};
    const timer = setInterval(() => {
      missed++;
      wake();
    }, delay);
    const release = supervise(timer, options, () => wake());
    try {
      while (missed > 0 || !signal?.aborted) {
        if (missed === 0) yield new Awaited(new Promise((resolve) => (wake = resolve)));
        for (; missed > 0; missed--) yield value;
      }
      throw errors.abortError(signal);
    } finally {
      release();
    }
  });
};

for (const [name, fn] of Object.entries(exports)) Object.defineProperty(fn, 'name', { value: name });

/** @param {unknown} receiver */
function checkScheduler(receiver) {
  if (receiver !== exports.scheduler) {
    throw errors.codedError(TypeError, 'ERR_INVALID_THIS', 'Value of "this" must be of type Scheduler');
  }
}

class Scheduler {
  constructor() {
    throw errors.codedError(TypeError, 'ERR_ILLEGAL_CONSTRUCTOR', 'Illegal constructor');
  }

  /**
   * @param {number} delay
   * @param {Options} [options]
   */
  wait(delay, options) {
    checkScheduler(this);
    return exports.setTimeout(delay, undefined, options);
  }

  yield() {
    checkScheduler(this);
    return exports.setImmediate();
  }
}

exports.scheduler = Object.create(Scheduler.prototype);

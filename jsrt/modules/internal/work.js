'use strict';
// An operation is written once, as a function from its arguments to a plan. This file turns it into a blocking
// function, one that takes a callback and one that returns a promise.

const { abortError } = require('./errors.js');
const { validateAbortSignal, validateFunction } = require('./validate.js');

const trace = binding('trace');

/**
 * @typedef {object} Plan
 * @property {Function} run A function from Go's work.Offer.
 * @property {unknown[]} args
 * @property {(result: any) => any} [finish] Turns Go's result into the caller's.
 * @property {AbortSignal} [signal]
 * @property {[count: string, buffer: unknown]} [transfer] A callback gets the buffer after the count of bytes; a
 *   promise gets both in an object, the count under this name.
 * @typedef {(...args: any[]) => Plan} Operation
 */

/**
 * @param {string} op @param {Plan} plan @param {(error: any, result?: any) => void} callback
 */
function start(op, { run, args, finish, signal }, callback) {
  if (signal !== undefined) validateAbortSignal(signal, 'options.signal');
  if (signal?.aborted) return process.nextTick(callback, abortError(signal));
  /** @param {unknown} error @param {unknown} result */
  function complete(error, result) {
    trace.name(callback);
    if (signal?.aborted) error = abortError(signal);
    try {
      if (finish && !error) result = finish(result);
    } catch (thrown) {
      error = thrown;
    }
    if (error) callback(error);
    else if (result === undefined) callback(null);
    else callback(null, result);
  }
  run(op, complete, ...args);
}

/** @param {Operation} operation @returns {(...args: any[]) => any} */
function blocking(operation) {
  return (...args) => {
    const plan = operation(...args);
    const result = plan.run('', undefined, ...plan.args);
    return plan.finish ? plan.finish(result) : result;
  };
}

/** @param {string} op @param {Operation} operation @returns {(...args: any[]) => void} */
function withCallback(op, operation) {
  return (...args) => {
    let callback = args.pop();
    while (callback === undefined && args.length > 0) callback = args.pop();
    validateFunction(callback, op.startsWith('fs.') ? 'cb' : 'callback');
    const plan = operation(...args);
    const { transfer } = plan;
    if (!transfer) return start(op, plan, callback);
    start(op, plan, (error, count = 0) => {
      trace.name(callback);
      callback(error, count, transfer[1]);
    });
  };
}

/** @param {string} op @param {Operation} operation @returns {(...args: any[]) => Promise<any>} */
function withPromise(op, operation) {
  return (...args) =>
    new Promise((resolve, reject) => {
      const plan = operation(...args);
      const { transfer } = plan;
      start(op, plan, (error, result) => {
        if (error) reject(error);
        else resolve(transfer ? { [transfer[0]]: result, buffer: transfer[1] } : result);
      });
    });
}

/**
 * Adds `name` and `nameSync` to `target` for each operation.
 * @param {Record<string, any>} target @param {string} module @param {Record<string, Operation>} operations
 */
function offer(target, module, operations) {
  for (const name of Object.keys(operations)) {
    target[name] = withCallback(`${module}.${name}`, operations[name]);
    target[`${name}Sync`] = blocking(operations[name]);
  }
}

module.exports = { blocking, offer, withCallback, withPromise };

'use strict';
// The functions of the events module that take an emitter or an EventTarget.

const EventEmitter = require('./index.js');
const { abortError, invalidArgType } = require('../internal/errors.js');
const { AsyncIteratorPrototype } = require('../internal/iterate.js');
const { Queue } = require('../internal/queue.js');
const check = require('../internal/validate.js');

/** @typedef {string | symbol} EventName */
/** @typedef {(...args: any[]) => void} Listener */

const targets = () => require('../web/target.js');

/**
 * Listens to either kind of source.
 * @type {(source: any, name: EventName, listener: Listener, once?: boolean) => () => void} Returns the undoing.
 */
function listen(source, name, listener, once = false) {
  if (typeof source?.on === 'function') {
    if (once) source.once(name, listener);
    else source.on(name, listener);
    return () => source.removeListener(name, listener);
  }
  if (typeof source?.addEventListener !== 'function') throw invalidArgType('emitter', 'EventEmitter', source);
  source.addEventListener(name, listener, { once });
  return () => source.removeEventListener(name, listener);
}

/**
 * Calls listener on abort, even if an earlier listener stops the event's propagation.
 * @type {(signal: any, listener: Listener) => any}
 */
function addAbortListener(signal, listener) {
  if (signal === undefined) throw invalidArgType('signal', 'AbortSignal', signal);
  check.validateAbortSignal(signal, 'signal');
  check.validateFunction(listener, 'listener');
  if (signal.aborted) queueMicrotask(() => listener());
  else signal.addEventListener('abort', listener, { once: true, [targets().kUnstoppable]: true });
  return { __proto__: null, [Symbol.dispose]: () => signal.removeEventListener('abort', listener) };
}

/** @type {(signal: any, listener: Listener) => () => void} Returns the undoing. */
const onAbort = (signal, listener) => addAbortListener(signal, listener)[Symbol.dispose];

/** @param {any} options */
function liveSignal(options) {
  check.validateObject(options, 'options');
  check.validateAbortSignal(options.signal, 'options.signal');
  if (options.signal?.aborted) throw abortError(options.signal);
  return options.signal;
}

/** @type {(source: any, name: EventName, options?: any) => Promise<any[]>} */
async function once(source, name, options = {}) {
  const signal = liveSignal(options);
  return new Promise((resolve, reject) => {
    /** @type {(() => void)[]} */
    const undo = [];
    /** @type {(settle: Listener, value: unknown) => void} */
    const finish = (settle, value) => {
      for (const stop of undo) stop();
      settle(value);
    };
    undo.push(listen(source, name, (...args) => finish(resolve, args), true));
    if (name !== 'error' && typeof source.once === 'function') {
      undo.push(listen(source, 'error', (error) => finish(reject, error), true));
    }
    if (signal) undo.push(onAbort(signal, () => finish(reject, abortError(signal))));
  });
}

/** @type {(source: any, name: EventName, options?: any) => AsyncIterableIterator<any[]>} */
function on(source, name, options = {}) {
  const signal = liveSignal(options);
  const high = options.highWaterMark ?? options.highWatermark ?? Number.MAX_SAFE_INTEGER;
  const low = options.lowWaterMark ?? options.lowWatermark ?? 1;
  check.validateInteger(high, 'options.highWaterMark', 1);
  check.validateInteger(low, 'options.lowWaterMark', 1);

  const backlog = new Queue();
  const waiting = new Queue();
  /** @type {(() => void)[]} */
  const undo = [];
  /** @type {unknown[]} */
  const failure = [];
  let paused = false;
  let closed = false;

  function close() {
    closed = true;
    for (const stop of undo.splice(0)) stop();
    while (waiting.length > 0) waiting.shift().resolve({ value: undefined, done: true });
    return Promise.resolve({ value: undefined, done: true });
  }
  /** @param {unknown} error */
  function fail(error) {
    if (waiting.length > 0) waiting.shift().reject(error);
    else failure.push(error);
    close();
  }
  /** @type {Listener} */
  function receive(...args) {
    if (waiting.length > 0) return waiting.shift().resolve({ value: args, done: false });
    backlog.push(args);
    if (!paused && backlog.length > high) {
      paused = true;
      source.pause();
    }
  }

  undo.push(listen(source, name, receive));
  if (name !== 'error' && typeof source.on === 'function') undo.push(listen(source, 'error', fail));
  for (const event of options.close ?? []) undo.push(listen(source, event, close));
  if (signal) undo.push(onAbort(signal, () => fail(abortError(signal))));

  return Object.assign(Object.create(AsyncIteratorPrototype), {
    next() {
      if (backlog.length > 0) {
        const value = backlog.shift();
        if (paused && backlog.length < low) {
          paused = false;
          source.resume();
        }
        return Promise.resolve({ value, done: false });
      }
      if (failure.length > 0) return Promise.reject(failure.pop());
      return closed ? close() : new Promise((resolve, reject) => waiting.push({ resolve, reject }));
    },
    return: close,
    throw(/** @type {unknown} */ error) {
      if (!(error instanceof Error)) throw invalidArgType('EventEmitter.AsyncIterator', 'Error', error);
      fail(error);
    },
  });
}

/** @type {(value: unknown, name: string) => any} */
function targetState(value, name) {
  const state = targets().stateOf(value);
  if (!state) throw invalidArgType(name, ['EventEmitter', 'EventTarget'], value);
  return state;
}

/** @type {(source: any, name: EventName) => Listener[]} */
function getEventListeners(source, name) {
  if (typeof source?.listeners === 'function') return source.listeners(name);
  const entries = targetState(source, 'emitter').listeners.get(name) ?? [];
  return entries.map((/** @type {any} */ entry) => entry.callback);
}

/** @param {any} source */
function getMaxListeners(source) {
  if (typeof source?.getMaxListeners === 'function') return source.getMaxListeners();
  return targetState(source, 'emitter').max;
}

/** @type {(n?: number, ...sources: any[]) => void} */
function setMaxListeners(n = EventEmitter.defaultMaxListeners, ...sources) {
  check.validateNumber(n, 'setMaxListeners', 0);
  if (sources.length === 0) EventEmitter.defaultMaxListeners = n;
  for (const source of sources) {
    if (typeof source?.setMaxListeners === 'function') source.setMaxListeners(n);
    else targetState(source, 'eventTargets').max = n;
  }
}

/** @type {(source: any, name: EventName) => number} */
function listenerCount(source, name) {
  if (typeof source?.listenerCount === 'function') return source.listenerCount(name);
  return getEventListeners(source, name).length;
}

module.exports = {
  addAbortListener,
  getEventListeners,
  getMaxListeners,
  listenerCount,
  on,
  onAbort,
  once,
  setMaxListeners,
};

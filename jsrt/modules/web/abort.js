'use strict';

const { validateAbortSignal, validateArray, validateInteger } = require('../internal/validate.js');
const { DOMException } = require('./exception.js');
const { Event, EventTarget, PERMIT, defineHandler, fire, ownState, present, requirePermit } = require('./target.js');

/** Orders aborts, so that a combined signal can tell which of its sources was first. */
let aborts = 0;

/** @type {(signal: AbortSignal, reason: unknown) => void} */
let abort;

class AbortSignal extends EventTarget {
  /** @type {{reason: unknown, order: number} | undefined} */
  #outcome;
  /** For a signal made by any(), the signals that it follows. @type {AbortSignal[]} */
  #sources = [];
  /** The combined signals that have listeners to be told. @type {Set<AbortSignal> | undefined} */
  #followers;

  static {
    abort = (signal, reason) => {
      if (signal.#outcome) return;
      if (reason === undefined) reason = new DOMException('This operation was aborted', 'AbortError');
      signal.#outcome = { reason, order: aborts++ };
      const followers = [...(signal.#followers ?? [])];
      for (const follower of followers) follower.#follow();
      for (const each of [signal, ...followers]) fire(each, new Event('abort'));
    };
  }

  /** @param {symbol} [permit] */
  constructor(permit) {
    requirePermit(permit);
    super();
    ownState(this).max = 0;
  }

  /**
   * The engine has no weak references, so a long-lived source holds a combined signal only while that
   * has listeners. Otherwise each any() for each request would stay for ever.
   */
  #follow() {
    const listens = !this.aborted && ownState(this).listeners.has('abort');
    for (const source of this.#sources) {
      if (listens) (source.#followers ??= new Set()).add(this);
      else source.#followers?.delete(this);
    }
  }

  get aborted() {
    if (this.#outcome) return true;
    /** @type {{reason: unknown, order: number} | undefined} */
    let first;
    for (const source of this.#sources) {
      if (source.#outcome && (!first || source.#outcome.order < first.order)) first = source.#outcome;
    }
    this.#outcome = first;
    return first !== undefined;
  }

  get reason() {
    return this.aborted ? this.#outcome?.reason : undefined;
  }

  throwIfAborted() {
    if (this.aborted) throw this.reason;
  }

  /** @param {unknown} [reason] */
  static abort(reason) {
    const signal = new AbortSignal(PERMIT);
    abort(signal, reason);
    return signal;
  }

  /** @param {number} delay */
  static timeout(delay) {
    validateInteger(delay, 'delay', 0, 2 ** 32 - 1);
    const signal = new AbortSignal(PERMIT);
    const expire = () => abort(signal, new DOMException('The operation was aborted due to timeout', 'TimeoutError'));
    require('../timers/index.js').setTimeout(expire, delay).unref();
    return signal;
  }

  /** @param {AbortSignal[]} given */
  static any(given) {
    const signals = typeof given === 'object' && given?.[Symbol.iterator] ? [...given] : given;
    validateArray(signals, 'signals');
    signals.forEach((signal, i) => validateAbortSignal(signal ?? null, `signals[${i}]`));
    const done = signals.find((signal) => signal.aborted);
    if (done) return AbortSignal.abort(done.reason);
    const combined = new AbortSignal(PERMIT);
    combined.#sources = [
      ...new Set(signals.flatMap((signal) => (signal.#sources.length > 0 ? signal.#sources : signal))),
    ];
    ownState(combined).onChange = () => combined.#follow();
    return combined;
  }
}
defineHandler(AbortSignal, 'abort');
present(AbortSignal, ['aborted']);

class AbortController {
  #signal = new AbortSignal(PERMIT);

  get signal() {
    return this.#signal;
  }

  /** @param {unknown} [reason] */
  abort(reason) {
    abort(this.#signal, reason);
  }
}
present(AbortController, ['signal']);

module.exports = { AbortController, AbortSignal };

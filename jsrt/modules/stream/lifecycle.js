'use strict';
// A stream's construction, failure and destruction. These concern both of a Duplex's sides at once.

const { defineAccessors, errors, fault } = require('./base.js');

const nameSpan = binding('trace').name;

/** The destruction, if any, that waits for _construct to call back. @type {WeakMap<object, any>} */
const constructing = new WeakMap();

/** @type {(stream: any, flag: string) => void} */
function raise(stream, flag) {
  if (stream._readableState) stream._readableState[flag] = true;
  if (stream._writableState) stream._writableState[flag] = true;
}

/** @type {(stream: any, flag: string) => boolean} */
const eitherSide = (stream, flag) => Boolean(stream._writableState?.[flag] || stream._readableState?.[flag]);

/**
 * Remembers the error on each side that has none yet.
 * @type {(stream: any, error: unknown) => void}
 */
function recordError(stream, error) {
  if (!error) return;
  if (stream._readableState) stream._readableState.errored ||= error;
  if (stream._writableState) stream._writableState.errored ||= error;
}

/** @type {(stream: any, error: unknown) => void} */
function emitErrorOnce(stream, error) {
  if (eitherSide(stream, 'errorEmitted')) return;
  raise(stream, 'errorEmitted');
  stream.emit('error', error);
}

/** @type {(stream: any, error: unknown) => void} */
function announceClose(stream, error) {
  if (error) emitErrorOnce(stream, error);
  raise(stream, 'closeEmitted');
  if (eitherSide(stream, 'emitClose')) stream.emit('close');
}

/** @type {(stream: any, reason: unknown, callback: unknown) => void} */
function runDestroy(stream, reason, callback) {
  let called = false;
  /** @param {unknown} error */
  const done = (error) => {
    if (called) return;
    called = true;
    recordError(stream, error);
    raise(stream, 'closed');
    if (typeof callback === 'function') callback(error);
    process.nextTick(announceClose, stream, error);
  };
  try {
    stream._destroy(reason || null, done);
  } catch (error) {
    done(error);
  }
}

/** @type {(this: any, error?: unknown, callback?: unknown) => any} */
function destroy(error, callback) {
  if (this._writableState?.destroyed || this._readableState?.destroyed) {
    if (typeof callback === 'function') callback();
    return this;
  }
  recordError(this, error);
  raise(this, 'destroyed');
  if ((this._writableState ?? this._readableState).constructed) runDestroy(this, error, callback);
  else constructing.get(this).destroy = (/** @type {unknown} */ late) => runDestroy(this, both(error, late), callback);
  return this;
}

/**
 * One error that stands for two, either of which may be missing.
 * @type {(first: any, second: unknown) => unknown}
 */
function both(first, second) {
  if (!first || !second || first === second) return first || second;
  return Object.assign(new AggregateError([first, second], first.message), { code: first.code });
}

/**
 * Reports an error as the stream is set up to: by destroying it, or only by an event.
 * @type {(stream: any, error: unknown, defer?: boolean) => void}
 */
function fail(stream, error, defer) {
  if (eitherSide(stream, 'destroyed')) return;
  if (eitherSide(stream, 'autoDestroy')) {
    stream.destroy(error);
  } else if (error) {
    recordError(stream, error);
    if (defer) process.nextTick(emitErrorOnce, stream, error);
    else emitErrorOnce(stream, error);
  }
}

/** @type {(stream: any, resume: (stream: any) => void) => void} */
function runConstruct(stream, resume) {
  let called = false;
  /** @param {unknown} error */
  const done = (error) => {
    if (called) return fail(stream, error ?? fault('ERR_MULTIPLE_CALLBACK'));
    called = true;
    raise(stream, 'constructed');
    if (eitherSide(stream, 'destroyed')) return constructing.get(stream).destroy?.(error);
    return error ? fail(stream, error, true) : resume(stream);
  };
  try {
    nameSpan(stream._construct);
    stream._construct((/** @type {unknown} */ error) => process.nextTick(done, error));
  } catch (error) {
    process.nextTick(done, error);
  }
}

/**
 * The last step of every stream's constructor.
 * @param {any} stream
 * @param {any} options
 * @param {(stream: any) => void} resume Takes up what was held back while _construct ran.
 */
function begin(stream, options, resume) {
  if (options) {
    if (typeof options.destroy === 'function') stream._destroy = options.destroy;
    if (typeof options.construct === 'function') stream._construct = options.construct;
  }
  if (typeof stream._construct === 'function') {
    if (stream._readableState) stream._readableState.constructed = false;
    if (stream._writableState) stream._writableState.constructed = false;
    constructing.set(stream, {});
    process.nextTick(runConstruct, stream, resume);
  }
  if (options?.signal) require('./finished.js').addAbortSignal(options.signal, stream);
}

/**
 * Makes a destroyed stream usable again, as a socket that reconnects needs.
 * @this {any}
 */
function undestroy() {
  /** @type {object} */
  const fresh = { constructed: true, destroyed: false, errored: null, errorEmitted: false };
  const open = { ...fresh, closed: false, closeEmitted: false };
  const { _readableState: reading, _writableState: writing } = this;
  if (reading) {
    const ended = reading.readable === false;
    Object.assign(reading, open, { reading: false, ended, endEmitted: ended });
  }
  if (writing) {
    const ended = writing.writable === false;
    Object.assign(writing, open, { finalCalled: false, prefinished: false, ended, ending: ended, finished: ended });
  }
}

/**
 * Gives a class of streams the methods and properties of this file.
 * @type {(proto: any, side: '_readableState' | '_writableState') => void}
 */
function addLifecycle(proto, side) {
  proto.destroy = destroy;
  proto._undestroy = undestroy;
  proto._destroy = (/** @type {unknown} */ error, /** @type {Function} */ callback) => callback(error);
  proto[Symbol.for('nodejs.rejection')] = function (/** @type {unknown} */ error) {
    this.destroy(error);
  };
  proto[Symbol.asyncDispose] = async function () {
    const state = this[side];
    const reason = state.destroyed || state.endEmitted || state.finished ? null : errors().abortError();
    if (!state.destroyed) this.destroy(reason);
    const error = await new Promise((resolve) => require('./finished.js').finished(this, resolve));
    if (error && error !== reason) throw error;
  };
  defineAccessors(proto, {
    closed() {
      return this[side]?.closed ?? false;
    },
    errored() {
      return this[side]?.errored ?? null;
    },
    destroyed: {
      /** @this {any} */
      get() {
        return this[side]?.destroyed ?? false;
      },
      /** @this {any} */
      set(value) {
        if (this._readableState) this._readableState.destroyed = value;
        if (this._writableState) this._writableState.destroyed = value;
      },
    },
  });
}

module.exports = { addLifecycle, begin, destroy, fail, recordError };

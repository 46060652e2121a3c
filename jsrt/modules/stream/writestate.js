'use strict';
// The state of a stream's writable side, and how writes pass through it to _write and _final.
// Packages read the state as `_writableState`, so its fields have the names that they expect.

const { SIDE_DEFAULTS, configureSide, defineAccessors, fault, getDefaultHighWaterMark } = require('./base.js');
const { fail, recordError } = require('./lifecycle.js');

const nameSpan = binding('trace').name;

/** @typedef {(error?: unknown) => void} Callback */
/** @typedef {{chunk: any, encoding: string, callback: Callback}} Write */
/** @typedef {(stream: any, state: any) => void} Step */

/** Stands for a write's missing callback. */
const noCallback = () => {};

/**
 * @this {any}
 * @param {any} options
 * @param {any} stream
 * @param {boolean} [isDuplex]
 */
function WritableState(options, stream, isDuplex) {
  /** @type {Write[]} */
  this.buffered = [];
  /** @type {Callback} */
  this.onwrite = (error) => writeReturned(stream, this, error);
  if (!options) {
    this.highWaterMark = getDefaultHighWaterMark(false);
    return;
  }
  if (isDuplex) configureSide(this, options, 'writableObjectMode', 'writableHighWaterMark');
  else configureSide(this, options);
  if (options.decodeStrings === false) this.decodeStrings = false;
}

/** @type {(state: any) => Write[]} */
const waitingWrites = (state) => state.buffered.slice(state.bufferedIndex);

Object.assign(WritableState.prototype, SIDE_DEFAULTS, {
  bufferedIndex: 0,
  bufferProcessing: false,
  corked: 0,
  decodeStrings: true,
  needDrain: false,
  writing: false,
  writecb: null,
  writelen: 0,
  /** Writes, and _final, whose callbacks have yet to be called. */
  pendingcb: 0,
  /** Writes that returned at once and will be reported on the next tick: {callback, count}. */
  deferred: null,
  ending: false,
  ended: false,
  finalCalled: false,
  prefinished: false,
  finished: false,
  /** The callbacks given to end(). */
  endCallbacks: null,
  /** @returns {Write[]} */
  getBuffer() {
    return waitingWrites(this);
  },
});
defineAccessors(WritableState.prototype, {
  bufferedRequestCount() {
    return this.buffered.length - this.bufferedIndex;
  },
});

/** @type {(state: any, chunk: any) => number} */
const sizeOf = (state, chunk) => (state.objectMode ? 1 : chunk.length);

/**
 * Starts or queues a write, and tells whether more is welcome.
 * @type {(stream: any, state: any, chunk: any, encoding: string, callback: Callback) => boolean}
 */
function submit(stream, state, chunk, encoding, callback) {
  const size = sizeOf(state, chunk);
  state.length += size;
  state.pendingcb++;
  if (state.writing || state.corked || state.errored || !state.constructed) {
    state.buffered.push({ chunk, encoding, callback });
  } else {
    dispatch(stream, state, size, callback, chunk, encoding);
  }
  if (state.length < state.highWaterMark || state.length === 0) return !state.errored && !state.destroyed;
  state.needDrain = true;
  return false;
}

/** The "encoding" of a list of writes that is meant for _writev. */
const BATCH = Symbol('batch');

/** @type {(stream: any, state: any, size: number, callback: Callback, data: any, encoding: unknown) => void} */
function dispatch(stream, state, size, callback, data, encoding) {
  state.writelen = size;
  state.writecb = callback;
  state.writing = state.sync = true;
  if (state.destroyed) state.onwrite(fault('ERR_STREAM_DESTROYED', 'write'));
  else if (encoding === BATCH) stream._writev(data, state.onwrite);
  else stream._write(data, encoding, state.onwrite);
  state.sync = false;
}

/** @type {(stream: any, state: any, error: unknown) => void} */
function writeReturned(stream, state, error) {
  const { sync, writecb: callback } = state;
  if (callback === null) {
    fail(stream, fault('ERR_MULTIPLE_CALLBACK'));
    return;
  }
  state.writing = false;
  state.writecb = null;
  state.length -= state.writelen;
  state.writelen = 0;
  if (error) {
    recordError(stream, error);
    if (sync) process.nextTick(reportFailure, stream, state, callback, error);
    else reportFailure(stream, state, callback, error);
    return;
  }
  if (state.buffered.length > 0) flush(stream, state);
  if (!sync) {
    reportWrites(stream, state, callback, 1);
  } else if (state.deferred?.callback === callback) {
    state.deferred.count++;
  } else if (callback !== noCallback || state.destroyed || (state.needDrain && state.length === 0)) {
    state.deferred = { callback, count: 1 };
    process.nextTick(reportDeferred, stream, state, state.deferred);
  } else {
    // Nobody is waiting to hear of this write, so it needs no tick.
    state.pendingcb--;
    if (state.ending && !state.bufferProcessing) finishIfDone(stream, state, true);
  }
}

/** @type {(stream: any, state: any, writes: {callback: Callback, count: number}) => void} */
function reportDeferred(stream, state, writes) {
  state.deferred = null;
  reportWrites(stream, state, writes.callback, writes.count);
}

/** @type {(stream: any, state: any, callback: Callback, count: number) => void} */
function reportWrites(stream, state, callback, count) {
  if (state.needDrain && state.length === 0 && !state.ending && !state.destroyed) {
    state.needDrain = false;
    stream.emit('drain');
  }
  if (callback !== noCallback) nameSpan(callback);
  while (count-- > 0) {
    state.pendingcb--;
    callback(null);
  }
  if (state.destroyed) abandon(state);
  if (state.ending) finishIfDone(stream, state, true);
}

/** @type {(stream: any, state: any, callback: Callback, error: unknown) => void} */
function reportFailure(stream, state, callback, error) {
  state.pendingcb--;
  callback(error);
  abandon(state);
  fail(stream, error);
}

/** @type {(state: any) => Write[]} */
function takeBuffered(state) {
  const writes = state.bufferedIndex === 0 ? state.buffered : waitingWrites(state);
  state.buffered = [];
  state.bufferedIndex = 0;
  return writes;
}

/** @type {(state: any, error: unknown) => void} */
function callEndCallbacks(state, error) {
  const callbacks = state.endCallbacks;
  if (callbacks === null) return;
  state.endCallbacks = null;
  for (const callback of callbacks) {
    nameSpan(callback);
    callback(error);
  }
}

/**
 * Fails whatever still waits on a stream that is broken.
 * @param {any} state
 */
function abandon(state) {
  if (state.writing) return;
  for (const { chunk, callback } of takeBuffered(state)) {
    state.length -= sizeOf(state, chunk);
    if (callback !== noCallback) callback(state.errored ?? fault('ERR_STREAM_DESTROYED', 'write'));
  }
  if (state.endCallbacks !== null) callEndCallbacks(state, state.errored ?? fault('ERR_STREAM_DESTROYED', 'end'));
}

/** @type {Step} */
function flushAsBatch(stream, state) {
  const writes = takeBuffered(state);
  const callbacks = writes.map((write) => write.callback).filter((callback) => callback !== noCallback);
  /** @type {Callback} */
  const callAll = (error) => callbacks.forEach((callback) => callback(error));
  state.pendingcb -= writes.length - 1;
  Object.assign(writes, { allBuffers: writes.every((write) => write.encoding === 'buffer') });
  dispatch(stream, state, state.length, callbacks.length > 0 ? callAll : noCallback, writes, BATCH);
}

/**
 * Passes on queued writes until one does not return at once.
 * @type {Step}
 */
function flush(stream, state) {
  if (state.corked || state.bufferProcessing || state.destroyed || !state.constructed) return;
  state.bufferProcessing = true;
  if (stream._writev && state.bufferedRequestCount > 1) flushAsBatch(stream, state);
  while (!state.writing && state.bufferedIndex < state.buffered.length) {
    const { chunk, encoding, callback } = state.buffered[state.bufferedIndex];
    state.buffered[state.bufferedIndex++] = null;
    if (state.bufferedIndex * 2 >= state.buffered.length) state.buffered = takeBuffered(state);
    dispatch(stream, state, sizeOf(state, chunk), callback, chunk, encoding);
  }
  state.bufferProcessing = false;
}

/** @param {any} state */
function canFinish(state) {
  const idle = state.length === 0 && !state.writing && state.buffered.length === 0 && state.constructed;
  const broken = state.destroyed || state.errored || state.errorEmitted || state.closeEmitted;
  return state.ending && idle && !broken && !state.finished;
}

/** @type {Step} */
function runFinal(stream, state) {
  let called = false;
  /** @type {Callback} */
  const done = (error) => {
    if (called) return fail(stream, error ?? fault('ERR_MULTIPLE_CALLBACK'));
    called = true;
    state.pendingcb--;
    if (error) {
      callEndCallbacks(state, error);
      fail(stream, error, state.sync);
    } else if (canFinish(state)) {
      state.prefinished = true;
      stream.emit('prefinish');
      state.pendingcb++;
      process.nextTick(emitFinish, stream, state);
    }
  };
  state.finalCalled = state.sync = true;
  state.pendingcb++;
  try {
    stream._final(done);
  } catch (error) {
    done(error);
  }
  state.sync = false;
}

/** @type {(stream: any, state: any, defer: boolean) => void} */
function finishIfDone(stream, state, defer) {
  if (!canFinish(state)) return;
  if (!state.prefinished && !state.finalCalled) {
    if (typeof stream._final === 'function') {
      runFinal(stream, state);
    } else {
      state.prefinished = true;
      stream.emit('prefinish');
    }
  }
  if (state.pendingcb !== 0) return;
  state.pendingcb++;
  if (defer) process.nextTick(finishUnlessBroken, stream, state);
  else finishUnlessBroken(stream, state);
}

/** @type {Step} */
function finishUnlessBroken(stream, state) {
  if (canFinish(state)) emitFinish(stream, state);
  else state.pendingcb--;
}

/** @type {Step} */
function emitFinish(stream, state) {
  state.pendingcb--;
  state.finished = true;
  callEndCallbacks(state, null);
  stream.emit('finish');
  const other = stream._readableState;
  if (state.autoDestroy && (!other || (other.autoDestroy && (other.endEmitted || other.readable === false)))) {
    stream.destroy();
  }
}

module.exports = {
  WritableState: /** @type {any} */ (WritableState),
  abandon,
  finishIfDone,
  flush,
  noCallback,
  submit,
};

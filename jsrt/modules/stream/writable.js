'use strict';

const { Stream, asBuffer, badChunk, checkEncoding, defineAccessors, extend, fault } = require('./base.js');
const { addLifecycle, begin, destroy, fail } = require('./lifecycle.js');
const { WritableState, abandon, finishIfDone, flush, noCallback, submit } = require('./writestate.js');

/** @typedef {(this: any, ...args: any[]) => any} Method */

/**
 * @this {any}
 * @param {any} [options]
 * @returns {any}
 */
function Writable(options) {
  if (!(this instanceof Writable)) return Reflect.construct(Writable, [options]);
  Stream.call(this, options);
  addWritableSide(this, options, false);
  begin(this, options, resumeWriting);
}

/** @type {(stream: any, options: any, isDuplex: boolean) => void} */
function addWritableSide(stream, options, isDuplex) {
  stream._writableState = new WritableState(options, stream, isDuplex);
  if (!options) return;
  if (typeof options.write === 'function') stream._write = options.write;
  if (typeof options.writev === 'function') stream._writev = options.writev;
  if (typeof options.final === 'function') stream._final = options.final;
}

/** @param {any} stream */
function resumeWriting(stream) {
  const state = stream._writableState;
  if (!state.writing) flush(stream, state);
  finishIfDone(stream, state, false);
}

/**
 * Returns whether more is welcome, or the error that refused the write.
 * @type {(stream: any, chunk: any, encoding: any, callback: any) => boolean | Error}
 */
function writeChunk(stream, chunk, encoding, callback) {
  const state = stream._writableState;
  if (chunk === null) throw fault('ERR_STREAM_NULL_VALUES');
  if (!state.objectMode) {
    if (!encoding) encoding = state.defaultEncoding;
    else if (encoding !== 'buffer') checkEncoding(encoding);
    if (typeof chunk !== 'string' || state.decodeStrings) {
      const bytes = typeof chunk === 'string' ? Buffer.from(chunk, encoding) : asBuffer(chunk);
      if (bytes === undefined) throw badChunk(chunk);
      chunk = bytes;
      encoding = 'buffer';
    }
  }
  if (!state.ending && !state.destroyed) return submit(stream, state, chunk, encoding, callback);
  const error = state.ending ? fault('ERR_STREAM_WRITE_AFTER_END') : fault('ERR_STREAM_DESTROYED', 'write');
  process.nextTick(callback, error);
  fail(stream, error, true);
  return error;
}

const proto = extend(Writable, Stream);
addLifecycle(proto, '_writableState');

/** @type {Method} */
proto.write = function write(chunk, encoding, callback) {
  if (typeof encoding === 'function') return writeChunk(this, chunk, null, encoding) === true;
  return writeChunk(this, chunk, encoding, typeof callback === 'function' ? callback : noCallback) === true;
};

/** @type {Method} */
proto.end = function end(chunk, encoding, callback) {
  const state = this._writableState;
  if (typeof chunk === 'function') {
    callback = chunk;
    chunk = null;
  } else if (typeof encoding === 'function') {
    callback = encoding;
    encoding = null;
  }
  const written = chunk == null || writeChunk(this, chunk, encoding, noCallback);
  let error = typeof written === 'boolean' ? null : written;
  if (state.corked) {
    state.corked = 1;
    this.uncork();
  }
  const endsNow = !error && !state.ending && !state.errored;
  if (endsNow) {
    state.ending = true;
    finishIfDone(this, state, true);
    state.ended = true;
  }
  if (typeof callback !== 'function') return this;
  if (!error && !endsNow && state.finished) error = fault('ERR_STREAM_ALREADY_FINISHED', 'end');
  if (!error && !endsNow && state.destroyed) error = fault('ERR_STREAM_DESTROYED', 'end');
  error ??= state.errored;
  if (error || state.finished) process.nextTick(callback, error);
  else (state.endCallbacks ??= []).push(callback);
  return this;
};

/** @type {Method} */
proto.cork = function cork() {
  this._writableState.corked++;
};

/** @type {Method} */
proto.uncork = function uncork() {
  const state = this._writableState;
  if (state.corked === 0) return;
  state.corked--;
  if (!state.writing) flush(this, state);
};

/** @type {Method} */
proto.setDefaultEncoding = function setDefaultEncoding(encoding) {
  this._writableState.defaultEncoding = checkEncoding(typeof encoding === 'string' ? encoding.toLowerCase() : encoding);
  return this;
};

/** @type {Method} */
proto._write = function _write(chunk, encoding, callback) {
  if (!this._writev) throw fault('ERR_METHOD_NOT_IMPLEMENTED', '_write()');
  this._writev([{ chunk, encoding }], callback);
};
proto._writev = null;

/** @type {Method} */
proto.destroy = function (error, callback) {
  const state = this._writableState;
  if (!state.destroyed && (state.buffered.length > 0 || state.endCallbacks !== null)) process.nextTick(abandon, state);
  return destroy.call(this, error, callback);
};

/** @type {Method} */
proto.pipe = function pipe() {
  fail(this, fault('ERR_STREAM_CANNOT_PIPE'));
};

for (const [name, field] of Object.entries({
  writableCorked: 'corked',
  writableEnded: 'ending',
  writableFinished: 'finished',
  writableHighWaterMark: 'highWaterMark',
  writableLength: 'length',
  writableObjectMode: 'objectMode',
})) {
  defineAccessors(proto, {
    [name]() {
      return (this._writableState ?? WritableState.prototype)[field];
    },
  });
}

defineAccessors(proto, {
  writable: {
    /** @this {any} */
    get() {
      const state = this._writableState;
      return !!state && state.writable !== false && !state.destroyed && !state.errored && !state.ending;
    },
    /** @this {any} */
    set(value) {
      if (this._writableState) this._writableState.writable = Boolean(value);
    },
  },
  writableBuffer() {
    return this._writableState?.getBuffer();
  },
  writableNeedDrain() {
    const state = this._writableState;
    return !!state && state.needDrain && !state.destroyed && !state.ending;
  },
  writableAborted() {
    const state = this._writableState;
    return state.writable !== false && Boolean(state.destroyed || state.errored) && !state.finished;
  },
});

Object.assign(Writable, { WritableState });

// A Duplex descends from Readable alone, yet counts as a Writable.
const inherits = Function.prototype[Symbol.hasInstance];
Object.defineProperty(Writable, Symbol.hasInstance, {
  value(/** @type {any} */ object) {
    return inherits.call(this, object) || (this === Writable && object?._writableState instanceof WritableState);
  },
});

module.exports = { Writable: /** @type {any} */ (Writable), addWritableSide, resumeWriting };

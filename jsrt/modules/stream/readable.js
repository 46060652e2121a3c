'use strict';

const { Stream, defineAccessors, errors, extend, fault } = require('./base.js');
const { accept, announceSoon, read, readAheadSoon, startFlowing } = require('./flow.js');
const { addLifecycle, begin } = require('./lifecycle.js');
const { ReadableState, decodeAs } = require('./readstate.js');

const { on: addListener, removeListener, removeAllListeners } = Stream.prototype;

/** @typedef {(this: any, ...args: any[]) => any} Method */

/**
 * @this {any}
 * @param {any} [options]
 * @returns {any}
 */
function Readable(options) {
  if (!(this instanceof Readable)) return Reflect.construct(Readable, [options]);
  Stream.call(this, options);
  addReadableSide(this, options, false);
  begin(this, options, resumeReading);
}

/** @type {(stream: any, options: any, isDuplex: boolean) => void} */
function addReadableSide(stream, options, isDuplex) {
  stream._readableState = new ReadableState(options, stream, isDuplex);
  if (typeof options?.read === 'function') stream._read = options.read;
}

/** @param {any} stream */
function resumeReading(stream) {
  if (stream._readableState.needReadable) readAheadSoon(stream, stream._readableState);
}

const proto = extend(Readable, Stream);
addLifecycle(proto, '_readableState');
proto.read = read;

proto._read = function _read() {
  throw fault('ERR_METHOD_NOT_IMPLEMENTED', '_read()');
};

/** @type {Method} */
proto.push = function push(chunk, encoding) {
  return accept(this, chunk, encoding, false);
};

/** @type {Method} */
proto.unshift = function unshift(chunk, encoding) {
  return accept(this, chunk, encoding, true);
};

/** @type {Method} */
proto.setEncoding = function setEncoding(encoding) {
  decodeAs(this._readableState, encoding);
  return this;
};

/** @type {Method} */
proto.isPaused = function isPaused() {
  return this._readableState.paused === true || this._readableState.flowing === false;
};

/** @type {Method} */
proto.pause = function pause() {
  const state = this._readableState;
  if (state.destroyed) return this;
  if (state.flowing !== false) {
    state.flowing = false;
    this.emit('pause');
  }
  state.paused = true;
  return this;
};

/** @type {Method} */
proto.resume = function resume() {
  const state = this._readableState;
  if (state.destroyed) return this;
  if (!state.flowing) {
    state.flowing = !state.readableListening;
    if (!state.resumeScheduled) process.nextTick(startFlowing, this, state);
    state.resumeScheduled = true;
  }
  state.paused = false;
  return this;
};

/** @type {Method} */
proto.on = function on(type, listener) {
  addListener.call(this, type, listener);
  const state = this._readableState;
  if (type === 'data') {
    if (this._events.readable !== undefined) state.readableListening = true;
    if (state.flowing !== false) this.resume();
  } else if (type === 'readable' && !state.endEmitted && !state.readableListening) {
    state.readableListening = state.needReadable = true;
    state.flowing = state.emittedReadable = false;
    if (state.length > 0) announceSoon(this, state);
    else if (!state.reading) process.nextTick(prime, this);
  }
  return this;
};
proto.addListener = proto.on;

/** @param {any} stream */
const prime = (stream) => stream.read(0);

/**
 * Picks the mode that the remaining listeners ask for. It waits a tick because a once('readable')
 * listener commonly adds itself again.
 * @param {any} stream
 */
function settleMode(stream) {
  const state = stream._readableState;
  state.readableListening = stream.listenerCount('readable') > 0;
  if (state.resumeScheduled && state.paused === false) state.flowing = true;
  else if (stream.listenerCount('data') > 0) stream.resume();
  else if (!state.readableListening) state.flowing = null;
}

/** @type {Method} */
proto.removeListener = function (type, listener) {
  removeListener.call(this, type, listener);
  if (type === 'readable') process.nextTick(settleMode, this);
  return this;
};
proto.off = proto.removeListener;

/** @type {Method} */
proto.removeAllListeners = function (...type) {
  removeAllListeners.apply(this, type);
  if (type[0] === 'readable' || type[0] === undefined) process.nextTick(settleMode, this);
  return this;
};

/** @type {Method} */
proto.pipe = function pipe(destination, options) {
  return require('./pipe.js').pipe(this, destination, options);
};

/** @type {Method} */
proto.unpipe = function unpipe(destination) {
  const { pipes } = this._readableState;
  if (pipes.length === 0 || (destination && !pipes.includes(destination))) return this;
  const removed = destination ? pipes.splice(pipes.indexOf(destination), 1) : pipes.splice(0);
  if (pipes.length === 0) this.pause();
  for (const each of removed) each.emit('unpipe', this, { hasUnpiped: false });
  return this;
};

/** @type {Method} */
proto.wrap = function wrap(source) {
  return require('./from.js').wrap(this, source);
};

/** @type {Method} */
proto.iterator = function iterator(options) {
  return require('./iterator.js').iterate(this, options);
};

/** @type {Method} */
proto[Symbol.asyncIterator] = function () {
  return require('./iterator.js').iterate(this);
};

for (const name of 'compose drop every filter find flatMap forEach map reduce some take toArray'.split(' ')) {
  /** @type {Method} */
  const operator = function (...args) {
    if (new.target) throw fault('ERR_ILLEGAL_CONSTRUCTOR');
    return /** @type {any} */ (require('./operators.js'))[name](this, ...args);
  };
  proto[name] = Object.defineProperty(operator, 'name', { value: name });
}

for (const [name, field] of Object.entries({
  readableBuffer: 'buffer',
  readableDidRead: 'dataEmitted',
  readableEncoding: 'encoding',
  readableEnded: 'endEmitted',
  readableHighWaterMark: 'highWaterMark',
  readableLength: 'length',
  readableObjectMode: 'objectMode',
})) {
  defineAccessors(proto, {
    [name]() {
      return (this._readableState ?? ReadableState.prototype)[field];
    },
  });
}

defineAccessors(proto, {
  readable: {
    /** @this {any} */
    get() {
      const state = this._readableState;
      return !!state && state.readable !== false && !state.destroyed && !state.errorEmitted && !state.endEmitted;
    },
    /** @this {any} */
    set(value) {
      if (this._readableState) this._readableState.readable = Boolean(value);
    },
  },
  readableFlowing: {
    /** @this {any} */
    get() {
      return this._readableState.flowing;
    },
    /** @this {any} */
    set(value) {
      if (this._readableState) this._readableState.flowing = value;
    },
  },
  readableAborted() {
    const state = this._readableState;
    return state.readable !== false && Boolean(state.destroyed || state.errored) && !state.endEmitted;
  },
});

/** @type {() => never} */
function noWebStreams() {
  throw errors().unsupported('Conversion to and from web streams');
}

Object.assign(Readable, {
  ReadableState,
  /** @type {Method} */
  from: (iterable, options) => require('./from.js').from(iterable, options),
  /** @type {Method} */
  wrap: (source, options) =>
    Reflect.construct(Readable, [
      { objectMode: source.readableObjectMode ?? source.objectMode ?? true, ...options },
    ]).wrap(source),
});
// Every class of streams inherits these.
Object.assign(Stream, { fromWeb: noWebStreams, toWeb: noWebStreams });

module.exports = { Readable: /** @type {any} */ (Readable), addReadableSide, resumeReading };

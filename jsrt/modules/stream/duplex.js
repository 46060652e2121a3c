'use strict';
// Streams with two sides: Duplex, Transform and PassThrough.

const { Stream, extend, fault } = require('./base.js');
const { begin } = require('./lifecycle.js');
const { Readable, addReadableSide, resumeReading } = require('./readable.js');
const { Writable, addWritableSide, resumeWriting } = require('./writable.js');

/** @typedef {(this: any, ...args: any[]) => any} Method */

/** The callback of the write that a Transform holds back until its output is read. */
const kHeld = Symbol('held');

/**
 * @this {any}
 * @param {any} [options]
 * @returns {any}
 */
function Duplex(options) {
  if (!(this instanceof Duplex)) return Reflect.construct(Duplex, [options]);
  Stream.call(this, options);
  addReadableSide(this, options, true);
  addWritableSide(this, options, true);
  this.allowHalfOpen = options?.allowHalfOpen !== false;
  if (options) disableSides(this, options);
  begin(this, options, resumeBoth);
}

/** @type {(stream: any, options: {readable?: boolean, writable?: boolean}) => void} */
function disableSides({ _readableState: reading, _writableState: writing }, { readable, writable }) {
  if (readable === false) Object.assign(reading, { readable, ended: true, endEmitted: true });
  if (writable === false) Object.assign(writing, { writable, ending: true, ended: true, finished: true });
}

/** @param {any} stream */
function resumeBoth(stream) {
  resumeReading(stream);
  resumeWriting(stream);
}

const duplexProto = extend(Duplex, Readable);
for (const [name, descriptor] of Object.entries(Object.getOwnPropertyDescriptors(Writable.prototype))) {
  if (name === 'destroy' || !(name in duplexProto)) Object.defineProperty(duplexProto, name, descriptor);
}

/** @param {unknown} body */
Duplex.from = (body) => require('./compose.js').toDuplex(body, 'body');

/**
 * @this {any}
 * @param {any} [options]
 * @returns {any}
 */
function Transform(options) {
  if (!(this instanceof Transform)) return Reflect.construct(Transform, [options]);
  // A Transform that may buffer no output should not hoard input either.
  if (options && (options.highWaterMark ?? options.readableHighWaterMark) === 0) {
    const writableHighWaterMark = options.writableHighWaterMark || 0;
    options = { ...options, highWaterMark: null, readableHighWaterMark: 0, writableHighWaterMark };
  }
  Duplex.call(this, options);
  addTransformer(this, options);
}

/** @type {(stream: any, options: any) => void} */
function addTransformer(stream, options) {
  stream._readableState.sync = false;
  if (typeof options?.transform === 'function') stream._transform = options.transform;
  if (typeof options?.flush === 'function') stream._flush = options.flush;
  stream.on('prefinish', flushAfterOwnFinal);
}

/**
 * Flushes, then ends the readable side.
 * @type {(this: any, callback?: (error?: unknown) => void) => void}
 */
function flushAndEnd(callback) {
  /** @type {(error?: unknown, data?: unknown) => void} */
  const done = (error, data) => {
    if (error) return callback ? callback(error) : this.destroy(error);
    if (data != null) this.push(data);
    this.push(null);
    return callback?.();
  };
  if (typeof this._flush === 'function' && !this.destroyed) this._flush(done);
  else done();
}

/** @this {any} */
function flushAfterOwnFinal() {
  if (this._final !== flushAndEnd) flushAndEnd.call(this);
}

const transformProto = extend(Transform, Duplex);
transformProto._final = flushAndEnd;

transformProto._transform = function _transform() {
  throw fault('ERR_METHOD_NOT_IMPLEMENTED', '_transform()');
};

/** @type {Method} */
transformProto._write = function _write(chunk, encoding, callback) {
  const output = this._readableState;
  const before = output.length;
  this._transform(chunk, encoding, (/** @type {unknown} */ error, /** @type {unknown} */ data) => {
    if (error) return callback(error);
    if (data != null) this.push(data);
    if (output.ended) return process.nextTick(callback);
    if (this._writableState.ended || output.length === before || output.length < output.highWaterMark)
      return callback();
    this[kHeld] = callback;
  });
};

/** @type {Method} */
transformProto._read = function _read() {
  const callback = this[kHeld];
  if (!callback) return;
  this[kHeld] = null;
  callback();
};

/**
 * @this {any}
 * @param {any} [options]
 * @returns {any}
 */
function PassThrough(options) {
  if (!(this instanceof PassThrough)) return Reflect.construct(PassThrough, [options]);
  Transform.call(this, options);
}

/** @type {Method} */
extend(PassThrough, Transform)._transform = (chunk, _encoding, callback) => callback(null, chunk);

module.exports = /** @type {Record<'Duplex' | 'PassThrough' | 'Transform', any>} */ ({
  Duplex,
  PassThrough,
  Transform,
});

'use strict';

const { defineLazy } = require('../internal/lazy.js');
const { Stream, asBuffer, getDefaultHighWaterMark, setDefaultHighWaterMark } = require('./base.js');
const { Duplex, PassThrough, Transform } = require('./duplex.js');
const { Readable } = require('./readable.js');
const { Writable } = require('./writable.js');

Object.assign(Stream, {
  Stream,
  Readable,
  Writable,
  Duplex,
  Transform,
  PassThrough,
  getDefaultHighWaterMark,
  setDefaultHighWaterMark,
  // Packages that build their own streams on Stream call these.
  _isArrayBufferView: ArrayBuffer.isView,
  _isUint8Array: (/** @type {unknown} */ value) => value instanceof Uint8Array,
  _uint8ArrayToBuffer: asBuffer,
});
defineLazy(Stream, ['finished', 'addAbortSignal'], () => require('./finished.js'));
defineLazy(Stream, ['pipeline'], () => require('./pipeline.js'));
defineLazy(Stream, ['compose', 'duplexPair'], () => require('./compose.js'));
defineLazy(Stream, ['promises'], () => ({ promises: require('./promises.js') }));
defineLazy(Stream, ['destroy'], () => ({ destroy: require('./status.js').tearDown }));
defineLazy(Stream, ['isDestroyed', 'isDisturbed', 'isErrored', 'isReadable', 'isWritable'], () =>
  require('./status.js'),
);

module.exports = Stream;

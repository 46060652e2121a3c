'use strict';
// Argument checks for the modules that take bytes or the name of an encoding.

const { codedError, invalidArgType } = require('../internal/errors.js');

const native = binding('buffer');

/** @param {unknown} name */
function unknownEncoding(name) {
  return codedError(TypeError, 'ERR_UNKNOWN_ENCODING', `Unknown encoding: ${name}`);
}

/**
 * The canonical name of an encoding, which is UTF-8 if none is given.
 * @param {unknown} name
 * @returns {BufferEncoding}
 */
function encodingName(name) {
  const canonical = native.encodingName(name || undefined);
  if (canonical === undefined) throw unknownEncoding(name);
  return canonical;
}

/**
 * @param {unknown} value
 * @returns {value is ArrayBuffer | ArrayBufferView}
 */
function isBinary(value) {
  return ArrayBuffer.isView(value) || value instanceof ArrayBuffer;
}

/**
 * Checks an argument that is text or bytes, and returns what Go's buffer.Data reads as the same bytes.
 * @param {unknown} value @param {string} name @param {unknown} [encoding]
 * @returns {string | ArrayBuffer | ArrayBufferView}
 */
function toData(value, name, encoding) {
  if (typeof value === 'string') {
    return !encoding || encoding === 'utf8' ? value : (native.encode(encoding, value) ?? value);
  }
  if (isBinary(value)) return value;
  throw invalidArgType(name, ['string', 'Buffer', 'TypedArray', 'DataView'], value);
}

module.exports = { encodingName, isBinary, toData, unknownEncoding };

'use strict';

const { encodingName } = require('../buffer/bytes.js');
const { Pieces } = require('../encoding/pieces.js');
const { invalidArgType } = require('../internal/errors.js');

const { decode } = binding('buffer');

const PIECES = Symbol('pieces');
const NOTHING = new Uint8Array(0);

/**
 * A function rather than a class, because iconv-lite extends it with `StringDecoder.call(this)`.
 * @type {any}
 */
const StringDecoder = /** @this {any} @param {string} [encoding] */ function (encoding) {
  this.encoding = encodingName(encoding);
  this[PIECES] = new Pieces(this.encoding);
};

/** @param {unknown} piece */
StringDecoder.prototype.write = function (piece) {
  if (typeof piece === 'string') return piece;
  if (!ArrayBuffer.isView(piece)) throw invalidArgType('buf', ['Buffer', 'TypedArray', 'DataView'], piece);
  return decode(this.encoding, this[PIECES].take(piece, false));
};

/** @param {unknown} [piece] */
StringDecoder.prototype.end = function (piece) {
  const text = piece === undefined ? '' : this.write(piece);
  return this[PIECES].held ? text + decode(this.encoding, this[PIECES].take(NOTHING, true)) : text;
};

module.exports = { StringDecoder };

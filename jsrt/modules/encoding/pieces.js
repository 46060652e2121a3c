'use strict';

const { complete } = binding('encoding');

/** Holds back the end of a piece of text while it is only part of a character. */
class Pieces {
  /** @type {Buffer | null} */
  held = null;

  /** @param {string} encoding */
  constructor(encoding) {
    this.encoding = encoding;
  }

  /**
   * Returns the bytes that can now be decoded: all of them, if this piece is the last.
   * @param {any} piece Any binary data. @param {boolean} last
   */
  take(piece, last) {
    if (this.held) piece = Buffer.concat([this.held, asBytes(piece)]);
    this.held = null;
    const length = last ? piece.byteLength : complete(this.encoding, piece);
    if (length === piece.byteLength) return piece;
    const bytes = asBytes(piece);
    this.held = Buffer.from(bytes.subarray(length));
    return bytes.subarray(0, length);
  }
}

/** @param {ArrayBuffer | ArrayBufferView} data */
function asBytes(data) {
  return ArrayBuffer.isView(data)
    ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength)
    : new Uint8Array(data);
}

module.exports = { Pieces, asBytes };

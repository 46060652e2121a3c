'use strict';

const { Buffer } = require('../buffer/index.js');
const { isBinary } = require('../buffer/bytes.js');
const { codedError, invalidArgType, unsupported } = require('../internal/errors.js');
const { validateString } = require('../internal/validate.js');
const { Pieces, asBytes } = require('./pieces.js');

const { decode, isUtf8, write } = binding('buffer');

const LONE_SURROGATES = /[\ud800-\udfff]/gu;

/** @type {Record<string, RegExp>} */
const LABELS = {
  'utf-8': /^(unicode-1-1-)?utf-?8$/,
  'utf-16le': /^(utf-16(le)?|ucs-2|unicode)$/,
  'utf-16be': /^utf-16be$/,
  'windows-1252': /^((windows-|cp)1252|latin1|l1|iso[-_]?8859-?1|(us-)?ascii)$/,
};

class TextEncoder {
  get encoding() {
    return 'utf-8';
  }

  encode(text = '') {
    return asBytes(Buffer.from(`${text}`));
  }

  /** @param {string} text @param {Uint8Array} target */
  encodeInto(text, target) {
    validateString(text, 'src');
    if (!(target instanceof Uint8Array)) throw invalidArgType('dest', ['Uint8Array'], target);
    const written = write('utf8', text, target);
    return { read: decode('utf8', target, 0, written).length, written };
  }

  get [Symbol.toStringTag]() {
    return 'TextEncoder';
  }
}

class TextDecoder {
  #encoding;
  #fatal;
  #ignoreBOM;
  #pieces;
  #atStart = true;
  /** @type {Uint8Array} The first byte of a big-endian unit whose second has not come. */
  #oddByte = new Uint8Array(0);

  /** @param {{fatal?: boolean, ignoreBOM?: boolean} | null} [options] */
  constructor(label = 'utf-8', options) {
    const wanted = `${label}`.trim().toLowerCase();
    const encoding = wanted === 'utf-8' ? wanted : Object.keys(LABELS).find((name) => LABELS[name].test(wanted));
    if (!encoding)
      throw codedError(RangeError, 'ERR_ENCODING_NOT_SUPPORTED', unsupported(`The "${label}" encoding`).message);
    this.#encoding = encoding;
    this.#fatal = Boolean(options?.fatal);
    this.#ignoreBOM = Boolean(options?.ignoreBOM);
    this.#pieces = new Pieces(encoding === 'utf-8' ? 'utf8' : 'utf16le');
  }

  get encoding() {
    return this.#encoding;
  }

  get fatal() {
    return this.#fatal;
  }

  get ignoreBOM() {
    return this.#ignoreBOM;
  }

  /** @param {unknown} input @param {{stream?: boolean} | null} [options] @returns {string} */
  decode(input = new Uint8Array(0), options) {
    if (!isBinary(input)) throw invalidArgType('input', ['ArrayBuffer', 'ArrayBufferView'], input);
    if (this.#encoding === 'windows-1252') return binding('encoding').windows1252(input);
    const last = !options?.stream;
    const atStart = this.#atStart;
    const bytes = this.#pieces.take(this.#encoding === 'utf-16be' ? this.#swapped(input, last) : input, last);
    this.#atStart = last || (atStart && bytes.byteLength === 0);
    const text = this.#encoding === 'utf-8' ? this.#fromUtf8(bytes) : this.#fromUtf16(bytes);
    return atStart && !this.#ignoreBOM && text.charCodeAt(0) === 0xfeff ? text.slice(1) : text;
  }

  /** @param {ArrayBuffer | ArrayBufferView} input @param {boolean} last */
  #swapped(input, last) {
    const bytes = Buffer.concat([this.#oddByte, asBytes(input)]);
    const units = bytes.subarray(0, bytes.length - (bytes.length % 2)).swap16();
    this.#oddByte = bytes.subarray(last ? bytes.length : units.length);
    return last ? bytes : units;
  }

  /** @param {Uint8Array} bytes */
  #fromUtf8(bytes) {
    if (this.#fatal && !isUtf8(bytes)) throw this.#invalid();
    return decode('utf8', bytes);
  }

  /** @param {Uint8Array} bytes */
  #fromUtf16(bytes) {
    const units = decode('utf16le', bytes);
    const text = units.replace(LONE_SURROGATES, '\ufffd') + (bytes.byteLength % 2 ? '\ufffd' : '');
    if (this.#fatal && text !== units) throw this.#invalid();
    return text;
  }

  #invalid() {
    const message = `The encoded data was not valid for encoding ${this.#encoding}`;
    return codedError(TypeError, 'ERR_ENCODING_INVALID_ENCODED_DATA', message);
  }

  get [Symbol.toStringTag]() {
    return 'TextDecoder';
  }
}

module.exports = { TextDecoder, TextEncoder };

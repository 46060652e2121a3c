'use strict';

const { codedError, invalidArgType, invalidArgValue, outOfRange } = require('../internal/errors.js');
const { validateArray, validateInteger, validateNumber, validateString } = require('../internal/validate.js');
const { isBinary, unknownEncoding } = require('./bytes.js');

const native = binding('buffer');
const { create, decode, encode, maxLength } = native;

/**
 * A function rather than a class, because old packages call it without `new`.
 * @type {any}
 */
const Buffer = function Buffer(/** @type {any} */ value, /** @type {any} */ second, /** @type {any} */ length) {
  if (typeof value !== 'number') return from(value, second, length);
  if (typeof second === 'string') throw invalidArgType('string', 'string', value);
  return allocUnsafe(value);
};
Object.setPrototypeOf(Buffer, Uint8Array);
Object.setPrototypeOf(Buffer.prototype, Uint8Array.prototype);

/** @param {unknown} error @returns {never} */
function raise(error) {
  throw error;
}

/** @param {unknown} value @param {string} name */
function validateBytes(value, name) {
  if (!(value instanceof Uint8Array)) throw invalidArgType(name, ['Buffer', 'Uint8Array'], value);
}

/** @param {string} name */
function outOfBounds(name) {
  return codedError(RangeError, 'ERR_BUFFER_OUT_OF_BOUNDS', `"${name}" is outside of buffer bounds`);
}

/** @param {any} value @param {string} name @param {number} absent @param {number} max */
function offsetOr(value, name, absent, max) {
  if (value === undefined) return absent;
  validateInteger(value, name, 0, max);
  return value;
}

/** @param {number} size @returns {globalThis.Buffer} */
function allocUnsafe(size) {
  validateNumber(size, 'size');
  if (!(size >= 0 && size <= maxLength)) throw outOfRange('size', `>= 0 && <= ${maxLength}`, size);
  return create(size);
}

/** @param {any} value @param {any} [second] An encoding or an offset. @param {any} [length] @returns {globalThis.Buffer} */
function from(value, second, length) {
  if (typeof value === 'string') {
    const encoding = typeof second === 'string' && second !== '' ? second : undefined;
    return encode(encoding, value) ?? raise(unknownEncoding(encoding));
  }
  if (typeof value === 'object' && value !== null) {
    if (value instanceof Uint8Array) return create(value);
    if (value instanceof ArrayBuffer) return fromArrayBuffer(value, +second || 0, length);
    const primitive = value.valueOf?.();
    if (primitive && primitive !== value && (typeof primitive === 'string' || typeof primitive === 'object')) {
      return from(primitive, second, length);
    }
    if (value.length !== undefined || value.buffer instanceof ArrayBuffer) return fromArrayLike(value);
    if (value.type === 'Buffer' && Array.isArray(value.data)) return fromArrayLike(value.data);
    const text = value[Symbol.toPrimitive]?.('string');
    if (typeof text === 'string') return from(text, second);
  }
  throw invalidArgType('first argument', ['string', 'Buffer', 'ArrayBuffer', 'Array', 'an Array-like Object'], value);
}

/** @param {ArrayBuffer} store @param {number} offset @param {any} length */
function fromArrayBuffer(store, offset, length) {
  const room = store.byteLength - offset;
  if (room < 0) throw outOfBounds('offset');
  if (length > room) throw outOfBounds('length');
  return create(store, offset, length === undefined ? room : Math.max(+length || 0, 0));
}

/** @param {ArrayLike<number>} values */
function fromArrayLike(values) {
  if (typeof values.length !== 'number' || !(values.length > 0)) return create(0);
  const buffer = allocUnsafe(values.length);
  buffer.set(values);
  return buffer;
}

Object.assign(Buffer, {
  poolSize: 8192,
  from,
  allocUnsafe,
  allocUnsafeSlow: allocUnsafe,

  /** @param {number} size @param {any} [fill] @param {BufferEncoding} [encoding] */
  alloc(size, fill, encoding) {
    const buffer = allocUnsafe(size);
    return fill === undefined || size === 0 ? buffer : buffer.fill(fill, 0, buffer.length, encoding);
  },

  /** @param {number[]} bytes */
  of: (...bytes) => fromArrayLike(bytes),

  /** @param {Uint8Array} view @param {number} [offset] @param {number} [length] */
  copyBytesFrom(view, offset, length) {
    if (!ArrayBuffer.isView(view) || view instanceof DataView) throw invalidArgType('view', ['TypedArray'], view);
    const start = offsetOr(offset, 'offset', 0, Number.MAX_SAFE_INTEGER);
    const part = view.subarray(start, start + offsetOr(length, 'length', view.length, Number.MAX_SAFE_INTEGER));
    return native.concat([part], part.byteLength);
  },

  /** @param {unknown} value */
  isBuffer: (value) => value instanceof Buffer,

  /** @param {unknown} name */
  isEncoding: (name) => typeof name === 'string' && native.encodingName(name) !== undefined,

  /** @param {unknown} value @param {string} [encoding] */
  byteLength(value, encoding) {
    if (typeof value === 'string') return native.byteLength(encoding, value);
    if (isBinary(value)) return value.byteLength;
    throw invalidArgType('string', ['string', 'Buffer', 'ArrayBuffer'], value);
  },

  /** @param {Uint8Array} a @param {Uint8Array} b */
  compare(a, b) {
    validateBytes(a, 'buf1');
    validateBytes(b, 'buf2');
    return native.compare(a, b);
  },

  /** @param {Uint8Array[]} list @param {number} [length] */
  concat(list, length) {
    validateArray(list, 'list');
    if (list.length === 0) return create(0);
    let total = 0;
    for (let i = 0; i < list.length; i++) {
      if (!(list[i] instanceof Uint8Array)) validateBytes(list[i], `list[${i}]`);
      total += list[i].length;
    }
    if (length !== undefined || total > maxLength) validateInteger(length ?? total, 'length', 0, maxLength);
    return native.concat(list, length ?? total);
  },
});

/** @param {Uint8Array} buffer @param {any} value @param {any} offset @param {any} encoding @param {boolean} forward */
function search(buffer, value, offset, encoding, forward) {
  if (typeof offset === 'string') [offset, encoding] = [undefined, offset];
  offset = Math.trunc(+offset);
  if (Number.isNaN(offset)) offset = forward ? 0 : buffer.length;
  if (offset < 0) offset += buffer.length;

  if (typeof value === 'number') {
    if (offset < 0 && !forward) return -1;
    const { indexOf, lastIndexOf } = Uint8Array.prototype;
    return (forward ? indexOf : lastIndexOf).call(buffer, value & 255, Math.max(offset, 0));
  }
  if (typeof value === 'string') {
    if (encoding !== undefined) value = encode(encoding, value) ?? raise(unknownEncoding(encoding));
  } else if (!(value instanceof Uint8Array)) {
    throw invalidArgType('value', ['number', 'string', 'Buffer', 'Uint8Array'], value);
  }
  if (forward || value.length === 0) offset = Math.max(offset, 0);
  const step = encoding !== undefined && native.encodingName(encoding) === 'utf16le' ? 2 : 1;
  return native.search(buffer, value, Math.min(offset, buffer.length), forward, step);
}

/** @param {Uint8Array} buffer @param {number} width */
function swap(buffer, width) {
  if (buffer.length % width === 0) return native.swap(buffer, width);
  throw codedError(RangeError, 'ERR_INVALID_BUFFER_SIZE', `Buffer size must be a multiple of ${8 * width}-bits`);
}

/** @type {ThisType<globalThis.Buffer> & Record<string | symbol, Function>} */
const methods = {
  subarray: native.subarray,
  slice: native.subarray,

  /** @param {string} [encoding] @param {number} [start] @param {number} [end] */
  toString(encoding, start, end) {
    return decode(encoding, this, start, end) ?? raise(unknownEncoding(encoding));
  },

  toJSON() {
    return { type: 'Buffer', data: Array.from(this) };
  },

  /** @param {string} text @param {any} [offset] @param {any} [length] @param {any} [encoding] */
  write(text, offset, length, encoding) {
    if (typeof offset === 'string' && length === undefined) [offset, encoding] = [undefined, offset];
    else if (typeof length === 'string') [length, encoding] = [undefined, length];
    const start = offsetOr(offset, 'offset', 0, this.length);
    const end = start + offsetOr(length, 'length', this.length, this.length);
    validateString(text, 'argument');
    return native.write(encoding || undefined, text, this, start, end) ?? raise(unknownEncoding(encoding));
  },

  /** @param {Uint8Array} target */
  copy(target, targetStart = 0, sourceStart = 0, sourceEnd = this.length) {
    if (!ArrayBuffer.isView(target)) validateBytes(target, 'target');
    if (targetStart < 0) throw outOfRange('targetStart', '>= 0', targetStart);
    if (sourceStart < 0 || sourceStart > this.length) {
      throw outOfRange('sourceStart', `>= 0 && <= ${this.length}`, sourceStart);
    }
    if (sourceEnd < 0) throw outOfRange('sourceEnd', '>= 0', sourceEnd);
    return native.copy(this, sourceStart, sourceEnd, target, targetStart);
  },

  /** @param {Uint8Array} other */
  equals(other) {
    validateBytes(other, 'otherBuffer');
    return native.compare(this, other) === 0;
  },

  /** @param {Uint8Array} target @param {number[]} bounds The target's start and end, then this buffer's. */
  compare(target, ...bounds) {
    validateBytes(target, 'target');
    if (bounds.length === 0) return native.compare(this, target);
    const theirs = target.subarray(
      offsetOr(bounds[0], 'targetStart', 0, maxLength),
      offsetOr(bounds[1], 'targetEnd', target.length, target.length),
    );
    const ours = this.subarray(
      offsetOr(bounds[2], 'sourceStart', 0, maxLength),
      offsetOr(bounds[3], 'sourceEnd', this.length, this.length),
    );
    return native.compare(ours, theirs);
  },

  /** @param {any} value @param {any} [offset] @param {any} [end] @param {any} [encoding] */
  fill(value, offset, end, encoding) {
    let pattern = value;
    if (typeof value === 'string') {
      if (typeof offset === 'string') [offset, end, encoding] = [undefined, undefined, offset];
      else if (typeof end === 'string') [end, encoding] = [undefined, end];
      validateString(encoding ?? '', 'encoding');
      pattern = value === '' ? 0 : from(value, encoding);
    }
    offset = offsetOr(offset, 'offset', 0, maxLength);
    end = offsetOr(end, 'end', this.length, this.length);
    if (!ArrayBuffer.isView(pattern)) Uint8Array.prototype.fill.call(this, pattern, offset, end);
    else if (pattern.byteLength === 0 && offset < end) throw invalidArgValue('value', value);
    else native.fill(pattern, this, offset, end);
    return this;
  },

  /** @param {unknown} value @param {unknown} [offset] @param {unknown} [encoding] */
  indexOf(value, offset, encoding) {
    return search(this, value, offset, encoding, true);
  },

  /** @param {unknown} value @param {unknown} [offset] @param {unknown} [encoding] */
  lastIndexOf(value, offset, encoding) {
    return search(this, value, offset, encoding, false);
  },

  /** @param {unknown} value @param {unknown} [offset] @param {unknown} [encoding] */
  includes(value, offset, encoding) {
    return search(this, value, offset, encoding, true) !== -1;
  },

  swap16() {
    return swap(this, 2);
  },

  swap32() {
    return swap(this, 4);
  },

  swap64() {
    return swap(this, 8);
  },

  inspect() {
    const shown = module.exports.INSPECT_MAX_BYTES;
    const pairs = Array.from(this.toString('hex', 0, shown).match(/../g) ?? []);
    const more = this.length - shown;
    if (more > 0) pairs.push(`... ${more} more byte${more > 1 ? 's' : ''}`);
    return `<Buffer ${pairs.join(' ')}>`;
  },
};
methods.toLocaleString = methods.toString;
methods[Symbol.for('nodejs.util.inspect.custom')] = methods.inspect;
Object.assign(Buffer.prototype, methods);
require('./numbers.js')(Buffer.prototype);

/** @param {string} message */
function invalidCharacter(message) {
  return new DOMException(message, 'InvalidCharacterError');
}

/** @param {unknown} data */
function btoa(data) {
  const text = `${data}`;
  if (/[\u0100-\uffff]/.test(text)) throw invalidCharacter('Invalid character');
  return from(text, 'latin1').toString('base64');
}

/** @param {unknown} data */
function atob(data) {
  let text = `${data}`.replace(/[\t\n\f\r ]/g, '');
  if (text.length % 4 === 0 && text.endsWith('=')) text = text.slice(0, text.endsWith('==') ? -2 : -1);
  if (/[^A-Za-z0-9+/]/.test(text)) throw invalidCharacter('Invalid character');
  if (text.length % 4 === 1) throw invalidCharacter('The string to be decoded is not correctly encoded.');
  return from(text, 'base64').toString('latin1');
}

/** @param {unknown} input */
function binaryInput(input) {
  if (isBinary(input)) return input;
  throw invalidArgType('input', ['ArrayBuffer', 'Buffer', 'TypedArray'], input);
}

module.exports = {
  /** @type {BufferConstructor} */
  Buffer,
  atob,
  btoa,
  isAscii: (/** @type {unknown} */ input) => native.isAscii(binaryInput(input)),
  isUtf8: (/** @type {unknown} */ input) => native.isUtf8(binaryInput(input)),
  INSPECT_MAX_BYTES: 50,
  kMaxLength: maxLength,
  kStringMaxLength: native.maxStringLength,
  constants: { MAX_LENGTH: maxLength, MAX_STRING_LENGTH: native.maxStringLength },
};
require('../internal/lazy.js').defineLazy(module.exports, ['Blob', 'File'], () => require('./blob.js'));

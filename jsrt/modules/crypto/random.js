'use strict';

const { isBinary } = require('../buffer/bytes.js');
const { invalidArgType, outOfRange } = require('../internal/errors.js');
const { validateFunction, validateNumber } = require('../internal/validate.js');
const { blocking, withCallback } = require('../internal/work.js');

const native = binding('crypto');

const MAX_RANDOM_BYTES = 2 ** 31 - 1;
const RANDOM_INT_BYTES = 6;
const RANDOM_INT_VALUES = 2 ** (8 * RANDOM_INT_BYTES);
const MAX_RANDOM_VALUES_BYTES = 65536;

/** @param {any} value @param {string} name @param {number} max @returns {number} */
function toCount(value, name, max, unit = 1) {
  validateNumber(value, name);
  if (!(value >= 0 && value * unit <= max)) throw outOfRange(name, `>= 0 && <= ${max}`, value * unit);
  return Math.floor(value) * unit;
}

/** @type {import('../internal/work.js').Operation} */
function fill(/** @type {any} */ target, offset = 0, size) {
  const unit = target?.BYTES_PER_ELEMENT;
  if (!isBinary(target)) throw invalidArgType('buf', ['ArrayBuffer', 'ArrayBufferView'], target);
  const start = toCount(offset, 'offset', target.byteLength, unit);
  const end = size === undefined ? target.byteLength : start + toCount(size, 'size', MAX_RANDOM_BYTES, unit);
  if (end > target.byteLength) throw outOfRange('size + offset', `<= ${target.byteLength}`, end);
  return { run: native.randomFill, args: [target, start, end], finish: () => target };
}

const randomFillSync = blocking(fill);
const fillBytesLater = withCallback('crypto.randomBytes', fill);

/** @param {number} size @param {Function} [callback] */
function randomBytes(size, callback) {
  const bytes = Buffer.alloc(toCount(size, 'size', MAX_RANDOM_BYTES));
  if (callback !== undefined) return fillBytesLater(bytes, callback);
  native.randomFill('', undefined, bytes, 0, bytes.length);
  return bytes;
}

/** @param {any} min @param {any} [max] @param {any} [callback] */
function randomInt(min, max, callback) {
  if (max === undefined || typeof max === 'function') [min, max, callback] = [0, min, max];
  if (callback !== undefined) validateFunction(callback, 'callback');
  if (!Number.isSafeInteger(min)) throw invalidArgType('min', 'a safe integer', min);
  if (!Number.isSafeInteger(max)) throw invalidArgType('max', 'a safe integer', max);
  if (max <= min) throw outOfRange('max', `greater than the value of "min" (${min})`, max);
  const span = max - min;
  if (span >= RANDOM_INT_VALUES) throw outOfRange(min ? 'max - min' : 'max', `<= ${RANDOM_INT_VALUES - 1}`, span);

  // A draw from the last, incomplete span would favour small results.
  let draw;
  do draw = /** @type {Buffer} */ (randomBytes(RANDOM_INT_BYTES)).readUIntLE(0, RANDOM_INT_BYTES);
  while (draw >= RANDOM_INT_VALUES - (RANDOM_INT_VALUES % span));
  const result = min + (draw % span);
  return callback ? process.nextTick(callback, undefined, result) : result;
}

/** @param {unknown} array */
function getRandomValues(array) {
  if (!ArrayBuffer.isView(array) || !/int/i.test(Object.prototype.toString.call(array))) {
    throw new DOMException('The data argument must be an integer-type TypedArray', 'TypeMismatchError');
  }
  if (array.byteLength > MAX_RANDOM_VALUES_BYTES) {
    throw new DOMException('The requested length exceeds 65,536 bytes', 'QuotaExceededError');
  }
  return randomFillSync(array);
}

module.exports = {
  getRandomValues,
  randomBytes,
  randomFill: withCallback('crypto.randomFill', fill),
  randomFillSync,
  randomInt,
  /** @returns {string} */
  randomUUID: () => native.uuid(),
};

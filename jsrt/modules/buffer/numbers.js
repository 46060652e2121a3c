'use strict';
// Buffer's read and write methods for numbers, such as readUInt32BE.

const { codedError, invalidArgType, outOfRange } = require('../internal/errors.js');

const native = binding('buffer');

/**
 * Throws the reason why `size` bytes at `offset` are not within `buffer`.
 * @param {Uint8Array} buffer @param {unknown} offset @param {number} size
 * @returns {never}
 */
function refuseOffset(buffer, offset, size) {
  if (typeof offset !== 'number') throw invalidArgType('offset', 'number', offset);
  if (Math.floor(offset) !== offset) throw outOfRange('offset', 'an integer', offset);
  if (buffer.length < size) {
    throw codedError(RangeError, 'ERR_BUFFER_OUT_OF_BOUNDS', 'Attempt to access memory outside buffer bounds');
  }
  throw outOfRange('offset', `>= 0 and <= ${buffer.length - size}`, offset);
}

/** @param {string} kind @param {number} size @param {boolean} bigEndian */
function reader(kind, size, bigEndian) {
  const read = native.reader(kind, size, bigEndian);
  return /** @this {Uint8Array} */ function (offset = 0) {
    return read(this, offset) ?? refuseOffset(this, offset, size);
  };
}

/** @param {string} kind @param {number} size @param {boolean} bigEndian */
function writer(kind, size, bigEndian) {
  const write = native.writer(kind, size, bigEndian);
  const big = kind.startsWith('Big');
  const signed = !kind.endsWith('UInt');
  const bits = 8 * size - Number(signed);
  const max = kind === 'Float' ? Infinity : big ? 2n ** BigInt(bits) - 1n : 2 ** bits - 1;
  const min = !signed ? 0 : big ? -(2n ** BigInt(bits)) : -Number(max) - 1;
  return /** @this {Uint8Array} @param {any} value */ function (value, offset = 0) {
    if (!big) value = +value;
    else if (typeof value !== 'bigint') throw invalidArgType('value', 'bigint', value);
    if (value < min || value > max) {
      const n = big ? 'n' : '';
      const limit = `2${n} ** ${bits}${n}`;
      const range = size > 4 ? `>= ${signed ? `-(${limit})` : `0${n}`} and < ${limit}` : `>= ${min} and <= ${max}`;
      throw outOfRange('value', range, value);
    }
    return write(this, offset, value) ?? refuseOffset(this, offset, size);
  };
}

/**
 * Makes a method such as readIntLE, whose last argument is the number's size.
 * @param {(size: number) => Function} make
 * @param {number} offsetAt The index of the offset among the arguments.
 */
function anySize(make, offsetAt) {
  /** @type {Function[]} */
  const bySize = [];
  return /** @this {Uint8Array} @param {any[]} args */ function (...args) {
    const size = args[offsetAt + 1];
    if (args[offsetAt] === undefined) throw invalidArgType('offset', 'number', undefined);
    if (typeof size !== 'number') throw invalidArgType('byteLength', 'number', size);
    if (Math.floor(size) !== size) throw outOfRange('byteLength', 'an integer', size);
    if (size < 1 || size > 6) throw outOfRange('byteLength', '>= 1 and <= 6', size);
    return (bySize[size] ??= make(size)).apply(this, args);
  };
}

/** @param {Record<string, unknown>} prototype */
module.exports = function addNumberMethods(prototype) {
  /** @param {string} name @param {Function} read @param {Function} write */
  function add(name, read, write) {
    const alias = name.replace('UInt', 'Uint');
    prototype[`read${name}`] = prototype[`read${alias}`] = read;
    prototype[`write${name}`] = prototype[`write${alias}`] = write;
  }
  /** @param {string} name @param {string} kind @param {number} size @param {boolean} bigEndian */
  function addFixed(name, kind, size, bigEndian) {
    add(name, reader(kind, size, bigEndian), writer(kind, size, bigEndian));
  }

  addFixed('Int8', 'Int', 1, false);
  addFixed('UInt8', 'UInt', 1, false);
  for (const order of ['LE', 'BE']) {
    const bigEndian = order === 'BE';
    addFixed(`Float${order}`, 'Float', 4, bigEndian);
    addFixed(`Double${order}`, 'Float', 8, bigEndian);
    for (const kind of ['Int', 'UInt']) {
      addFixed(`${kind}16${order}`, kind, 2, bigEndian);
      addFixed(`${kind}32${order}`, kind, 4, bigEndian);
      addFixed(`Big${kind}64${order}`, `Big${kind}`, 8, bigEndian);
      add(
        kind + order,
        anySize((size) => reader(kind, size, bigEndian), 0),
        anySize((size) => writer(kind, size, bigEndian), 1),
      );
    }
  }
};

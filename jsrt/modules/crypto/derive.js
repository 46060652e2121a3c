'use strict';
// Key derivation, as plans; see internal/work.js.

const { toData } = require('../buffer/bytes.js');
const { codedError } = require('../internal/errors.js');
const { validateInteger, validateString } = require('../internal/validate.js');

const native = binding('crypto');

const MAX_INT32 = 2 ** 31 - 1;
const DEFAULT_SCRYPT_MEMORY = 32 * 2 ** 20;

/** @param {any} name */
function toHashName(name) {
  validateString(name, 'digest');
  if (!native.isHash(name)) throw codedError(TypeError, 'ERR_CRYPTO_INVALID_DIGEST', `Invalid digest: ${name}`);
  return name;
}

/** @param {unknown} password @param {unknown} salt @param {unknown} length */
function keyArguments(password, salt, length) {
  const args = [toData(password, 'password'), toData(salt, 'salt'), length];
  validateInteger(length, 'keylen', 0, MAX_INT32);
  return args;
}

/** @param {string} [detail] */
function invalidScrypt(detail) {
  return codedError(RangeError, 'ERR_CRYPTO_INVALID_SCRYPT_PARAMS', `Invalid scrypt params${detail ?? ''}`);
}

/** @param {any} options @param {string} name @param {string} alias @param {number} absent @returns {number} */
function scryptOption(options, name, alias, absent) {
  if (options[name] !== undefined && options[alias] !== undefined) {
    const message = `Option "${name}" cannot be used in combination with option "${alias}"`;
    throw codedError(TypeError, 'ERR_INCOMPATIBLE_OPTION_PAIR', message);
  }
  const value = options[name] ?? options[alias] ?? absent;
  validateInteger(value, options[name] === undefined ? alias : name, 0, 2 ** 32 - 1);
  return value || absent;
}

/** @type {Record<string, import('../internal/work.js').Operation>} */
module.exports = {
  pbkdf2(password, salt, iterations, length, digest) {
    validateInteger(iterations, 'iterations', 1, MAX_INT32);
    return { run: native.pbkdf2, args: [...keyArguments(password, salt, length), toHashName(digest), iterations] };
  },

  scrypt(password, salt, length, options = {}) {
    const args = keyArguments(password, salt, length);
    const N = scryptOption(options, 'N', 'cost', 16384);
    const r = scryptOption(options, 'r', 'blockSize', 8);
    const p = scryptOption(options, 'p', 'parallelization', 1);
    validateInteger(options.maxmem ?? 0, 'maxmem', 0);
    if (N < 2 || (N & (N - 1)) !== 0) throw invalidScrypt();
    const allowed = Math.min(options.maxmem || DEFAULT_SCRYPT_MEMORY, binding('buffer').maxLength);
    if (128 * r * (N + p + 2) > allowed) throw invalidScrypt(': memory limit exceeded');
    return { run: native.scrypt, args: [...args, N, r, p] };
  },

  hkdf(digest, key, salt, info, length) {
    const args = [...keyArguments(key, salt, length), toHashName(digest), toData(info, 'info')];
    return { run: native.hkdf, args, finish: (derived) => derived.buffer };
  },
};

'use strict';
// Checks of the arguments that fs's operations share. Each returns the value in the form that Go expects.

const { invalidArgType, invalidArgValue } = require('../internal/errors.js');
const { validateInteger } = require('../internal/validate.js');

const MAX_INT32 = 2 ** 31 - 1;
const { O_APPEND, O_CREAT, O_EXCL, O_RDONLY, O_RDWR, O_SYNC, O_TRUNC, O_WRONLY } = binding('fs').constants;

/** Where a FileHandle keeps its descriptor, so that this file can know one without loading the class. */
const DESCRIPTOR = Symbol('descriptor');

/** @type {Map<unknown, number>} */
const FLAGS = new Map();
for (const [names, flags] of Object.entries({
  r: 0,
  'rs sr': O_SYNC,
  w: O_CREAT | O_TRUNC,
  'wx xw': O_CREAT | O_TRUNC | O_EXCL,
  a: O_CREAT | O_APPEND,
  'ax xa': O_CREAT | O_APPEND | O_EXCL,
  'as sa': O_CREAT | O_APPEND | O_SYNC,
})) {
  for (const name of names.split(' ')) {
    FLAGS.set(name, flags | (flags & O_CREAT ? O_WRONLY : O_RDONLY)).set(`${name}+`, flags | O_RDWR);
  }
}

/** @param {any} path @returns {string | Uint8Array} */
function toPath(path, name = 'path') {
  if (typeof path !== 'string' && !(path instanceof Uint8Array)) {
    if (!path?.href || !path.protocol) throw invalidArgType(name, ['string', 'Buffer', 'URL'], path);
    path = require('../url/file.js').fileURLToPath(path);
  }
  if (typeof path === 'string' ? path.includes('\0') : path.includes(0)) {
    throw invalidArgValue(name, path, 'must be a string, Uint8Array, or URL without null bytes');
  }
  return path;
}

/** @param {any} fd @returns {number} */
function toDescriptor(fd) {
  validateInteger(fd, 'fd', 0, MAX_INT32);
  return fd;
}

/** @param {any} file A path, a descriptor or a FileHandle. */
function toFile(file) {
  if (typeof file === 'string') return toPath(file);
  const fd = file?.[DESCRIPTOR] ?? file;
  return typeof fd === 'number' ? toDescriptor(fd) : toPath(file);
}

/** @param {unknown} flags */
function toFlags(flags) {
  if (typeof flags === 'number') {
    validateInteger(flags, 'flags', -MAX_INT32 - 1, MAX_INT32);
    return flags;
  }
  const known = FLAGS.get(flags);
  if (known === undefined) throw invalidArgValue('flags', flags);
  return known;
}

/** @param {any} mode @returns {number} */
function toMode(mode) {
  if (typeof mode === 'string') {
    if (!/^[0-7]+$/.test(mode)) {
      throw invalidArgValue('mode', mode, 'must be a 32-bit unsigned integer or an octal string');
    }
    mode = parseInt(mode, 8);
  }
  validateInteger(mode, 'mode', 0, 2 ** 32 - 1);
  return mode;
}

/** @param {any} value @param {string} name @param {number} [min] @param {number} [max] @returns {number} */
function toInteger(value, name, min, max) {
  validateInteger(value, name, min, max);
  return value;
}

/** @param {any} position @returns {number} -1 for the current position. */
function toPosition(position) {
  return toInteger(typeof position === 'bigint' ? Number(position) : (position ?? -1), 'position', -1);
}

/** @param {any} time @param {string} name */
function toSeconds(time, name) {
  if (time instanceof Date) return time.getTime() / 1000;
  if (typeof time === 'string' && !Number.isNaN(+time)) return +time;
  if (Number.isFinite(time)) return time < 0 ? Date.now() / 1000 : time;
  throw invalidArgType(name, ['Date', 'Time in seconds'], time);
}

/** @param {any} options An object, the name of an encoding, or nothing. @returns {Record<string, any>} */
function toOptions(options) {
  if (options === undefined || options === null) return {};
  if (typeof options === 'string') options = { encoding: options };
  if (typeof options !== 'object') throw invalidArgType('options', ['string', 'Object'], options);
  const { encoding } = options;
  if (encoding && encoding !== 'buffer' && !binding('buffer').encodingName(encoding)) {
    throw invalidArgValue('encoding', encoding, 'is invalid encoding');
  }
  return options;
}

/** @param {unknown} view @param {string} name @returns {ArrayBufferView} */
function toView(view, name, alternatives = ['Buffer', 'TypedArray', 'DataView']) {
  if (ArrayBuffer.isView(view)) return view;
  throw invalidArgType(name, alternatives, view);
}

module.exports = {
  DESCRIPTOR,
  toDescriptor,
  toFile,
  toFlags,
  toInteger,
  toMode,
  toOptions,
  toPath,
  toPosition,
  toSeconds,
  toView,
};

'use strict';

const { isBinary } = require('../buffer/bytes.js');
const { codedError, invalidArgType, outOfRange, unsupported } = require('../internal/errors.js');
const { validateNumber } = require('../internal/validate.js');

/** @type {Record<string, number>} */
const constants = Object.create(null);
// Each run of names has consecutive numbers.
for (const [prefix, first, names] of /** @type {[string, number, string][]} */ ([
  ['Z_', 0, 'NO_FLUSH PARTIAL_FLUSH SYNC_FLUSH FULL_FLUSH FINISH BLOCK'],
  ['Z_', -6, 'VERSION_ERROR BUF_ERROR MEM_ERROR DATA_ERROR STREAM_ERROR ERRNO OK STREAM_END NEED_DICT'],
  ['Z_', -1, 'DEFAULT_COMPRESSION NO_COMPRESSION BEST_SPEED'],
  ['Z_', 0, 'DEFAULT_STRATEGY FILTERED HUFFMAN_ONLY RLE FIXED'],
  ['BROTLI_OPERATION_', 0, 'PROCESS FLUSH FINISH'],
  ['BROTLI_PARAM_', 0, 'MODE QUALITY LGWIN LGBLOCK DISABLE_LITERAL_CONTEXT_MODELING SIZE_HINT LARGE_WINDOW'],
  ['BROTLI_MODE_', 0, 'GENERIC TEXT FONT'],
])) {
  names.split(' ').forEach((name, i) => (constants[prefix + name] = first + i));
}
for (const [name, [min, usual, max]] of Object.entries({
  Z_$_LEVEL: [-1, -1, 9],
  Z_$_WINDOWBITS: [8, 15, 15],
  Z_$_MEMLEVEL: [1, 8, 9],
  Z_$_CHUNK: [64, 16384, Infinity],
  BROTLI_$_QUALITY: [0, 11, 11],
})) {
  constants[name.replace('$', 'MIN')] = min;
  constants[name.replace('$', 'DEFAULT')] = usual;
  constants[name.replace('$', 'MAX')] = max;
}
Object.assign(constants, {
  Z_BEST_COMPRESSION: 9,
  BROTLI_DEFAULT_MODE: 0,
  BROTLI_DEFAULT_WINDOW: 22,
  BROTLI_MIN_WINDOW_BITS: 10,
  BROTLI_MAX_WINDOW_BITS: 24,
});
Object.freeze(constants);

/** Each class, with its format and whether it compresses. @type {Record<string, [string, boolean]>} */
const KINDS = {
  Gzip: ['gzip', true],
  Gunzip: ['gzip', false],
  Deflate: ['zlib', true],
  Inflate: ['zlib', false],
  DeflateRaw: ['raw', true],
  InflateRaw: ['raw', false],
  Unzip: ['either', false],
  BrotliCompress: ['brotli', true],
  BrotliDecompress: ['brotli', false],
};

/** @param {any} options @param {string} name @param {number} min @param {number} max @param {number} absent */
function option(options, name, min, max, absent) {
  const value = options[name];
  if (value === undefined || Number.isNaN(value)) return absent;
  validateNumber(value, `options.${name}`);
  if (value < min || value > max) throw outOfRange(`options.${name}`, `>= ${min} and <= ${max}`, value);
  return /** @type {number} */ (value);
}

/** @param {any} options */
function brotliSettings({ params, flush = constants.BROTLI_OPERATION_PROCESS, finishFlush, dictionary }) {
  if (dictionary) throw unsupported('A dictionary for Brotli');
  const level = params?.[constants.BROTLI_PARAM_QUALITY] ?? constants.BROTLI_DEFAULT_QUALITY;
  const window = params?.[constants.BROTLI_PARAM_LGWIN] ?? constants.BROTLI_DEFAULT_WINDOW;
  if (!(level >= 0 && window >= 0)) throw codedError(Error, 'ERR_ZLIB_INITIALIZATION_FAILED', 'Initialization failed');
  const finish = constants.BROTLI_OPERATION_FINISH;
  return { level, window, dictionary, flush, finish, partial: (finishFlush ?? finish) !== finish };
}

/** @param {any} options @param {string} kind */
function deflateSettings(options, kind) {
  const { Z_BLOCK, Z_FINISH, Z_FIXED, Z_MAX_WINDOWBITS } = constants;
  const { dictionary } = options;
  if (dictionary !== undefined && !isBinary(dictionary)) {
    throw invalidArgType('options.dictionary', ['Buffer', 'TypedArray', 'DataView', 'ArrayBuffer'], dictionary);
  }
  // These two change only how well the data is compressed, and Go's compressor has no such settings.
  option(options, 'memLevel', 1, 9, 0);
  option(options, 'strategy', 0, Z_FIXED, 0);
  const window = option(options, 'windowBits', KINDS[kind][1] ? 8 : 0, Z_MAX_WINDOWBITS, Z_MAX_WINDOWBITS);
  // The other formats declare their window, but a raw stream's reader would rely on the one agreed.
  if (kind === 'DeflateRaw' && window < Z_MAX_WINDOWBITS) throw unsupported('Raw deflate with a window under 15 bits');
  return {
    level: option(options, 'level', -1, 9, -1),
    window: 0,
    dictionary,
    flush: option(options, 'flush', 0, Z_BLOCK, 0),
    finish: Z_FINISH,
    partial: option(options, 'finishFlush', 0, Z_BLOCK, Z_FINISH) !== Z_FINISH,
  };
}

/** The settings that Go reads, and the flush modes of a stream. @param {string} kind @param {any} options */
function toSettings(kind, options) {
  const [format, compress] = KINDS[kind];
  const { maxLength } = binding('buffer');
  options ??= {};
  if (options.info) throw unsupported('The info option of zlib');
  const limit = Math.min(option(options, 'maxOutputLength', 1, Number.MAX_SAFE_INTEGER, maxLength), maxLength);
  return { format, compress, limit, ...(format === 'brotli' ? brotliSettings : deflateSettings)(options, kind) };
}

/** @param {string} kind */
const functionName = (kind) => kind[0].toLowerCase() + kind.slice(1);

module.exports = { KINDS, constants, functionName, toSettings };

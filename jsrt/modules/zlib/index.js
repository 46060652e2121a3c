'use strict';

const { toData } = require('../buffer/bytes.js');
const { defineLazy } = require('../internal/lazy.js');
const { validateInteger } = require('../internal/validate.js');
const { offer } = require('../internal/work.js');
const { KINDS, constants, functionName, toSettings } = require('./settings.js');

const native = binding('zlib');

/** @type {Record<string, any>} */
const zlib = {
  constants,

  /** @param {unknown} data */
  crc32(data, value = 0) {
    validateInteger(value, 'value', 0, 2 ** 32 - 1);
    return native.crc32(toData(data, 'data'), value);
  },
};

for (const kind of Object.keys(KINDS)) {
  zlib[`create${kind}`] = (/** @type {unknown} */ options) => new zlib[kind](options);
  offer(zlib, 'zlib', {
    [functionName(kind)](input, options) {
      const settings = toSettings(kind, options);
      return { run: native.convert, args: [settings, toData(input, 'buffer'), settings.limit] };
    },
  });
}
defineLazy(zlib, Object.keys(KINDS), () => require('./streams.js'));

// Packages still read zlib.Z_SYNC_FLUSH and the like.
for (const name in constants) if (name.startsWith('Z_')) Object.defineProperty(zlib, name, { value: constants[name] });

module.exports = zlib;

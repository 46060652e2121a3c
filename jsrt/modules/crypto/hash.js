'use strict';

const { toData } = require('../buffer/bytes.js');
const { codedError } = require('../internal/errors.js');
const { validateString } = require('../internal/validate.js');
const { Transform } = /** @type {any} */ (require('../stream/index.js'));

const native = binding('crypto');

const STATE = Symbol('state');
const FINISHED = Symbol('finished');

/** @param {any} digest */
function openState(digest) {
  if (digest[FINISHED]) throw codedError(Error, 'ERR_CRYPTO_HASH_FINALIZED', 'Digest already called');
  return digest[STATE];
}

/** What Hash and Hmac share. They are streams, but few are used so, and setting one up costs more than most hashing. */
const digestPrototype = {
  __proto__: Transform.prototype,

  /** @param {unknown} data @param {string} [encoding] */
  update(data, encoding) {
    native.update(openState(this), toData(data, 'data', encoding));
    return this;
  },

  /** @this {any} @param {string} [encoding] */
  digest(encoding) {
    const result = native.digest(openState(this), encoding || 'buffer');
    this[FINISHED] = true;
    return result;
  },

  /** @this {any} @param {unknown} chunk @param {string} encoding @param {() => void} done */
  _transform(chunk, encoding, done) {
    native.update(this[STATE], toData(chunk, 'chunk', encoding));
    done();
  },

  /** @this {any} @param {(error: null, digest: Buffer) => void} done */
  _flush(done) {
    done(null, native.digest(this[STATE], 'buffer'));
  },
};

const STREAM_STATES = ['_readableState', '_writableState'];
for (const name of STREAM_STATES) {
  Object.defineProperty(digestPrototype, name, {
    get() {
      for (const own of STREAM_STATES) Object.defineProperty(this, own, { writable: true, configurable: true });
      Reflect.apply(Transform, this, []);
      return this[name];
    },
  });
}

/** @type {any} */
const Hash = /** @this {any} @param {any} algorithm */ function (algorithm) {
  if (algorithm instanceof Hash) {
    this[STATE] = native.copy(openState(algorithm));
    return;
  }
  validateString(algorithm, 'algorithm');
  this[STATE] = native.start(algorithm);
  if (!this[STATE]) throw new Error('Digest method not supported');
};
Object.setPrototypeOf(Hash.prototype, digestPrototype);
Hash.prototype.copy = function () {
  return new Hash(this);
};

/** @type {any} */
const Hmac = /** @this {any} @param {any} algorithm @param {any} key @param {any} options */ function (
  algorithm,
  key,
  options,
) {
  validateString(algorithm, 'hmac');
  this[STATE] = native.start(algorithm, toData(key, 'key', options?.encoding));
  if (!this[STATE]) throw codedError(TypeError, 'ERR_CRYPTO_INVALID_DIGEST', `Invalid digest: ${algorithm}`);
};
Object.setPrototypeOf(Hmac.prototype, digestPrototype);
/** Unlike a hash, an HMAC answers a second call with nothing. @param {BufferEncoding | 'buffer'} [encoding] */
Hmac.prototype.digest = function (encoding) {
  if (!this[FINISHED]) return digestPrototype.digest.call(this, encoding);
  return encoding && encoding !== 'buffer' ? '' : Buffer.alloc(0);
};

module.exports = { Hash, Hmac };

'use strict';

const { Transform, finished } = /** @type {any} */ (require('../stream/index.js'));
const { KINDS, constants, functionName, toSettings } = require('./settings.js');

const native = binding('zlib');

/** @typedef {(error?: Error | null) => void} Done */

/** flush() writes an empty chunk, so that it takes its turn among the writes. @type {WeakMap<object, number>} */
const flushModes = new WeakMap();

class Conversion extends Transform {
  bytesWritten = 0;
  #op;
  #settings;
  #handle;
  #ended = false;
  /** @type {(() => void) | null} The next step, while the reader is behind. */
  #resume = null;

  /** @param {string} kind @param {object} [options] */
  constructor(kind, options) {
    // The option `flush` is a number here, but a function to Transform.
    super({ ...options, flush: undefined, encoding: undefined, objectMode: false, writableObjectMode: false });
    this.#op = `zlib.${functionName(kind)}`;
    this.#settings = toSettings(kind, options);
    this.#handle = native.open(this.#settings);
  }

  /** @param {Uint8Array | undefined} input @param {boolean} flush @param {boolean} end @param {Done} done */
  #step(input, flush, end, done) {
    if (this.#ended) return done();
    /** @param {Error | null} error @param {[Buffer, boolean, boolean]} reply */
    const stepped = (error, reply) => {
      if (error || this.destroyed) return done(error);
      const [output, more, ended] = reply;
      const next = () => this.#step(undefined, false, false, done);
      // A listener may read, and so resume, from within push.
      if (more) this.#resume = next;
      this.#ended = ended;
      const wanted = output.length === 0 || this.push(output);
      if (ended && !end) this.push(null);
      if (!more) done();
      else if (wanted && this.#resume === next) this._read();
    };
    native.step(this.#op, stepped, this.#handle, input, flush, end);
  }

  /** @param {number} [size] */
  _read(size) {
    const resume = this.#resume;
    this.#resume = null;
    if (resume) resume();
    else super._read(size);
  }

  /** @param {Uint8Array} chunk @param {string} _encoding @param {Done} done */
  _transform(chunk, _encoding, done) {
    const mode = flushModes.get(chunk) ?? this.#settings.flush;
    this.bytesWritten += chunk.length;
    this.#step(chunk, mode !== constants.Z_NO_FLUSH, mode === this.#settings.finish && this.#settings.compress, done);
  }

  /** @param {Done} done */
  _flush(done) {
    this.#step(undefined, false, true, done);
  }

  /** @param {Error | null} error @param {Done} done */
  _destroy(error, done) {
    native.close(this.#handle);
    done(error);
  }

  /** @param {any} [mode] @param {Done} [callback] */
  flush(mode, callback) {
    if (typeof mode === 'function') [mode, callback] = [undefined, mode];
    if (!this.writableEnded) {
      const marker = Buffer.alloc(0);
      flushModes.set(marker, mode ?? constants.Z_PARTIAL_FLUSH);
      this.write(marker, callback);
    } else if (callback) {
      if (this.writableFinished) process.nextTick(callback);
      else this.once('end', callback);
    }
  }

  reset() {
    native.close(this.#handle);
    this.#handle = native.open(this.#settings);
    this.#ended = false;
  }

  /** @param {Done} [callback] */
  close(callback) {
    if (callback) finished(this, callback);
    this.destroy();
  }

  params() {
    throw require('../internal/errors.js').unsupported('Changing the level of a zlib stream');
  }
}

/** @type {Record<string, unknown>} */
const classes = {};
module.exports = classes;
for (const kind of Object.keys(KINDS)) {
  classes[kind] = class extends Conversion {
    static name = kind;

    /** @param {object} [options] */
    constructor(options) {
      super(kind, options);
    }
  };
}

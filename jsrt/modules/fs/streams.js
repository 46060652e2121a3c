'use strict';
// ReadStream and WriteStream are functions rather than classes, because packages such as graceful-fs extend them
// with `ReadStream.apply(this, arguments)`.

const { codedError, outOfRange } = require('../internal/errors.js');
const { Readable, Writable, finished } = /** @type {any} */ (require('../stream/index.js'));
const { DESCRIPTOR, toDescriptor, toInteger, toOptions, toPath } = require('./arguments.js');
const fs = require('./index.js');

const READ_SIZE = 64 * 1024;
/** How often a write that takes nothing is tried again, as on a full pipe that does not block. */
const MAX_EMPTY_WRITES = 5;

const FILE = Symbol('file');

/** @typedef {(error?: Error | null) => void} Done */

/**
 * The calls that a stream makes, sent through its FileHandle, which then waits for them before it closes.
 * @param {any} handle
 */
function throughHandle(handle) {
  /** @param {string} method */
  const adapt =
    (method) =>
    (/** @type {number} */ _fd, /** @type {any[]} */ ...args) => {
      const callback = args.pop();
      handle[method](...args).then(
        (/** @type {any} */ result) => process.nextTick(callback, null, result?.bytesRead ?? result?.bytesWritten),
        (/** @type {Error} */ error) => process.nextTick(callback, error),
      );
    };
  return { read: adapt('read'), write: adapt('write'), fsync: adapt('sync'), close: adapt('close') };
}

/** What the two kinds of stream know about their file. */
class OpenFile {
  /** A descriptor must not be closed under a read or write: the number could be reused before that starts. */
  busy = false;
  /** @type {Done | null} */
  whenIdle = null;

  /** @param {Record<string, any>} options */
  constructor(options) {
    this.handle = options.fd?.[DESCRIPTOR] === undefined ? null : options.fd;
    this.fs = this.handle ? throughHandle(this.handle) : (options.fs ?? fs);
    this.flush = options.flush;
  }

  /** Ends a read or write, and reports whether the stream was destroyed meanwhile. */
  settle() {
    this.busy = false;
    this.whenIdle?.();
    return this.whenIdle !== null;
  }
}

/**
 * Sets what both kinds of stream have, and returns the options for the base class.
 * @param {any} stream @param {unknown} path @param {Record<string, any>} options @param {string} flags
 */
function prepare(stream, path, options, flags) {
  const file = (stream[FILE] = new OpenFile(options));
  stream.fd = null;
  if (options.fd === undefined || options.fd === null) {
    stream.path = toPath(path);
    stream.flags = options.flags ?? flags;
    stream.mode = options.mode ?? 0o666;
  } else {
    stream.fd = toDescriptor(file.handle?.fd ?? options.fd);
    file.handle?.once('close', () => stream.destroy());
  }
  stream.start = stream.pos = options.start === undefined ? undefined : toInteger(options.start, 'start', 0);
  return { ...options, autoDestroy: options.autoClose ?? true };
}

/** @type {ThisType<any> & Record<string, any>} */
const shared = {
  /** @param {Done} done */
  _construct(done) {
    if (this.fd !== null) return done();
    /** @param {Error | null} error @param {number} fd */
    const opened = (error, fd) => {
      if (error) return done(error);
      this.fd = fd;
      done();
      this.emit('open', fd);
      this.emit('ready');
    };
    this[FILE].fs.open(this.path, this.flags, this.mode, opened);
  },

  /** @param {Error | null} error @param {Done} done */
  _destroy(error, done) {
    const { fd, [FILE]: file } = this;
    if (fd === null) return done(error);
    /** @type {Done} */
    const close = (syncError) => {
      this.fd = null;
      file.fs.close(fd, (/** @type {Error | null} */ closeError) => done(error ?? syncError ?? closeError));
    };
    const release = () => (file.flush ? file.fs.fsync(fd, close) : close());
    if (file.busy) file.whenIdle = release;
    else release();
  },

  get pending() {
    return this.fd === null;
  },
};

/** @param {Function} Stream @param {Function} Base @param {ThisType<any> & object} methods */
function extend(Stream, Base, methods) {
  Object.setPrototypeOf(Stream, Base);
  Object.setPrototypeOf(Stream.prototype, Base.prototype);
  Object.defineProperties(Stream.prototype, Object.getOwnPropertyDescriptors(shared));
  Object.assign(Stream.prototype, methods);
}

/** @type {any} */
const ReadStream = /** @this {any} @param {unknown} path @param {any} options */ function (path, options) {
  if (!(this instanceof ReadStream)) return new ReadStream(path, options);
  options = prepare(this, path, toOptions(options), 'r');
  const { start, end = Infinity } = options;
  this.end = end === Infinity ? end : toInteger(end, 'end', 0);
  if (start > end) throw outOfRange('start', `<= "end" (here: ${end})`, start);
  this.bytesRead = 0;
  options.highWaterMark ??= READ_SIZE;
  Reflect.apply(Readable, this, [options]);
};

extend(ReadStream, Readable, {
  /** @param {number} wanted @returns {void} */
  _read(wanted) {
    const size = Math.min(wanted, this.end + 1 - (this.pos ?? this.bytesRead));
    if (size <= 0) return void this.push(null);
    const file = this[FILE];
    // A short read leaves its space for the next, so a small file costs one large allocation and keeps none.
    const space = file.space?.length >= size ? file.space : Buffer.allocUnsafe(size);
    /** @param {Error | null} error @param {number} count */
    const filled = (error, count) => {
      if (file.settle()) return;
      if (error) return this.destroy(error);
      const full = count === space.length;
      file.space = full || count === 0 ? null : space;
      this.bytesRead += count;
      if (this.pos !== undefined) this.pos += count;
      this.push(count === 0 ? null : full ? space : Buffer.from(space.subarray(0, count)));
    };
    file.busy = true;
    file.fs.read(this.fd, space, 0, size, this.pos, filled);
  },

  /** @param {Done} [callback] */
  close(callback) {
    if (callback) finished(this, callback);
    this.destroy();
  },
});

/** @type {any} */
const WriteStream = /** @this {any} @param {unknown} path @param {any} options */ function (path, options) {
  if (!(this instanceof WriteStream)) return new WriteStream(path, options);
  options = prepare(this, path, toOptions(options), 'w');
  this.bytesWritten = 0;
  Reflect.apply(Writable, this, [{ ...options, decodeStrings: true }]);
  if (options.encoding) this.setDefaultEncoding(options.encoding);
};

/** @param {any} stream @param {Uint8Array} chunk @param {Done} done */
function writeAll(stream, chunk, done, emptyWrites = 0) {
  const file = stream[FILE];
  /** @param {NodeJS.ErrnoException | null} error */
  const written = (error, count = 0) => {
    stream.bytesWritten += count;
    if (stream.pos !== undefined) stream.pos += count;
    if (file.settle()) {
      return done(error ?? codedError(Error, 'ERR_STREAM_DESTROYED', 'Cannot call write after a stream was destroyed'));
    }
    if (error ? error.code !== 'EAGAIN' : count === chunk.length) return done(error);
    if (emptyWrites === MAX_EMPTY_WRITES) return done(error ?? codedError(Error, 'ERR_SYSTEM_ERROR', 'write failed'));
    writeAll(stream, chunk.subarray(count), done, count > 0 ? 0 : emptyWrites + 1);
  };
  file.busy = true;
  file.fs.write(stream.fd, chunk, 0, chunk.length, stream.pos, written);
}

extend(WriteStream, Writable, {
  /** @param {Uint8Array} chunk @param {string} _encoding @param {Done} done */
  _write(chunk, _encoding, done) {
    writeAll(this, chunk, done);
  },

  /** @param {{chunk: Uint8Array}[]} writes @param {Done} done */
  _writev(writes, done) {
    writeAll(this, Buffer.concat(writes.map(({ chunk }) => chunk)), done);
  },

  /** @param {Done} [callback] */
  close(callback) {
    if (callback && this.closed) return process.nextTick(callback);
    if (callback) this.once('close', callback);
    this.once('finish', () => this.destroy());
    this.end();
  },
});

module.exports = { ReadStream, WriteStream };

'use strict';
// http.OutgoingMessage: writing a body. Until the message has the socket to itself, its bytes wait in `_queue`.

const { Buffer } = require('../buffer/index.js');
const { codedError, invalidArgType } = require('../internal/errors.js');
const define = require('../net/define.js');
const { HeaderMethods } = require('./headers.js');

/** @type {any} */
const Stream = require('../stream/index.js');
const { byteLength, encode } = binding('http');
const { nextTick } = process;
const plainWrite = Stream.Duplex.prototype.write;

const NOTHING = Buffer.alloc(0);

/** @typedef {(error?: Error | null) => void} Callback */

/** @param {string} method */
function afterDestroy(method) {
  return codedError(Error, 'ERR_STREAM_DESTROYED', `Cannot call ${method} after a stream was destroyed`);
}

/** @type {(message: any, callback?: Callback) => void} */
function refuseWrite(message, callback) {
  const error = message.finished
    ? codedError(Error, 'ERR_STREAM_WRITE_AFTER_END', 'write after end')
    : afterDestroy('write');
  const quiet = message.destroyed;
  nextTick(() => {
    callback?.(error);
    if (!quiet && !message._closed) message.emit('error', error);
  });
}

/**
 * Gives a chunk as bytes, or as a string that stands for its UTF-8.
 * @type {(chunk: any, encoding?: any) => string | Uint8Array}
 */
function toBody(chunk, encoding) {
  if (typeof chunk === 'string') return !encoding || encoding === 'utf8' ? chunk : Buffer.from(chunk, encoding);
  if (chunk instanceof Uint8Array) return chunk;
  if (chunk === null) throw codedError(TypeError, 'ERR_STREAM_NULL_VALUES', 'May not write null values to stream');
  throw invalidArgType('chunk', ['string', 'Buffer', 'Uint8Array'], chunk);
}

/** @param {string | Uint8Array} body */
const sizeOf = (body) => (typeof body === 'string' ? byteLength(body) : body.length);

/** @type {(message: any, size: number, isLast: boolean) => void} */
function checkLength(message, size, isLast) {
  const declared = message._header ? message._contentLength : Number(message.getHeader('content-length') ?? NaN);
  const total = message._bodySize + size;
  const applies = message._hasBody && declared !== null && declared >= 0 && !message.chunkedEncoding;
  if (applies && (total > declared || (isLast && total < declared))) {
    const text = `Response body's content-length of ${total} byte(s) does not match the content-length of ${declared} byte(s) set in header`;
    throw codedError(Error, 'ERR_HTTP_CONTENT_LENGTH_MISMATCH', text);
  }
  message._bodySize = total;
}

function bodyNotAllowed() {
  const text = 'Adding content for this request method or response status is not allowed.';
  return codedError(Error, 'ERR_HTTP_BODY_NOT_ALLOWED', text);
}

/** @param {any} message */
function takeHead(message) {
  if (message._headerSent) return '';
  message._headTaken = true;
  return message._header ?? '';
}

/**
 * The handle of a socket that can be written without going through its Writable, or else null.
 * @param {any} socket
 */
function idleHandle(socket) {
  if (!socket?._consumed || socket.write !== plainWrite) return null;
  var state = socket._writableState;
  return state.length === 0 && state.corked === 0 && !state.ending ? socket._handle : null;
}

/** @param {any} message */
const finish = (message) => message._afterFinish();

/** @param {any} socket */
const uncork = (socket) => socket.uncork();

class Methods extends Stream {
  /** @param {any} chunk @param {any} [encoding] @param {Callback} [callback] */
  write(chunk, encoding, callback) {
    if (typeof encoding === 'function') [encoding, callback] = [null, encoding];
    if (typeof callback !== 'function') callback = undefined;
    const body = toBody(chunk, encoding);
    if (this.finished || this.destroyed) {
      refuseWrite(this, callback);
      return false;
    }
    if (this.strictContentLength) checkLength(this, sizeOf(body), false);
    if (!this._header) this._implicitHeader();
    if (!this._hasBody) {
      if (this._rejectBody) throw bodyNotAllowed();
      if (callback) nextTick(callback);
      return true;
    }
    // The writes of one tick go out together.
    const socket = this.socket;
    if (socket && !socket.writableCorked) {
      socket.cork();
      nextTick(uncork, socket);
    }
    const accepted = this._send(body, callback, this.chunkedEncoding);
    if (!accepted) this._needDrain = true;
    return accepted;
  }

  /** @param {any} [chunk] @param {any} [encoding] @param {Callback} [callback] */
  end(chunk, encoding, callback) {
    if (typeof chunk === 'function') [chunk, encoding, callback] = [null, null, chunk];
    else if (typeof encoding === 'function') [encoding, callback] = [null, encoding];
    if (this.finished) return this._endAgain(chunk, typeof callback === 'function' ? callback : undefined);

    var body = chunk ? toBody(chunk, encoding) : '';
    if (this.strictContentLength) checkLength(this, sizeOf(body), true);
    if (!this._header) {
      this._contentLength = typeof body === 'string' ? byteLength(body) : body.length;
      this._implicitHeader();
    }
    var chunked = this.chunkedEncoding;
    if (!this._hasBody) {
      if (chunk && this._rejectBody) throw bodyNotAllowed();
      body = '';
      chunked = false;
    }
    if (typeof callback === 'function') this.once('finish', callback);

    var socket = this.socket;
    var handle = this._queue === null ? idleHandle(socket) : null;
    var unsent = encode(
      handle,
      this._headTaken ? '' : (this._header ?? ''),
      body,
      chunked,
      chunked ? `0\r\n${this._trailer}\r\n` : '',
    );
    if (handle !== null && !unsent) nextTick(finish, this);
    else this._endThroughStream(unsent ?? NOTHING, !chunked && body.length > 0);
    this.finished = true;
    if (this._events && socket && this._queue === null) this.emit('prefinish');
    return this;
  }

  /** @param {Uint8Array} bytes @param {boolean} endsInBody */
  _endThroughStream(bytes, endsInBody) {
    const socket = this.socket;
    // A program's own stream is told of the end by an empty write, as on Node.
    if (endsInBody && socket?._handle === undefined) {
      socket?.cork?.();
      this._writeRaw(bytes);
      bytes = NOTHING;
    }
    this._writeRaw(bytes, () => this.socket?._hadError || finish(this));
    this._corked = 0;
    for (let depth = socket?.writableCorked; depth > 0; depth--) socket.uncork();
  }

  /** @param {unknown} chunk @param {Callback} [callback] */
  _endAgain(chunk, callback) {
    if (chunk) refuseWrite(this, callback);
    else if (callback && !this.writableFinished) this.on('finish', callback);
    else callback?.(codedError(Error, 'ERR_STREAM_ALREADY_FINISHED', 'Cannot call end after a stream was finished'));
    return this;
  }

  _afterFinish() {
    this.emit('finish');
  }

  /** @param {string | Uint8Array} body @param {Callback} [callback] */
  _send(body, callback, chunked = false) {
    const plain = this._headerSent && !chunked && typeof body !== 'string';
    return this._writeRaw(plain ? body : (encode(null, takeHead(this), body, chunked, '') ?? NOTHING), callback);
  }

  /** @param {Uint8Array} bytes @param {Callback} [callback] */
  _writeRaw(bytes, callback) {
    const socket = this.socket;
    if (socket?.destroyed) return false;
    if (socket?._httpMessage === this && socket.writable) {
      this._flushQueue(socket);
      return socket.write(bytes, callback);
    }
    (this._queue ??= []).push({ data: bytes, callback });
    this._countQueued(bytes.length);
    return this.outputSize < this._highWaterMark();
  }

  /** @param {number} change */
  _countQueued(change) {
    this.outputSize += change;
  }

  /** @param {any} socket */
  _flushQueue(socket) {
    const queue = this._queue;
    if (queue === null) return true;
    this._queue = null;
    let accepted = true;
    socket.cork();
    for (const { data, callback } of queue) accepted = socket.write(data, callback);
    socket.uncork();
    this._countQueued(-this.outputSize);
    return accepted;
  }

  // Sends what was written before the message had its socket.
  _flush() {
    const socket = this.socket;
    if (!socket?.writable) return;
    for (let depth = this._corked; depth > 0; depth--) socket.cork();
    const accepted = this._flushQueue(socket);
    if (this.finished) this.emit('prefinish');
    else if (accepted) this._drained();
  }

  _drained() {
    if (!this._needDrain || this.finished) return;
    this._needDrain = false;
    this.emit('drain');
  }

  _highWaterMark() {
    return this._ownHighWaterMark ?? Stream.getDefaultHighWaterMark(false);
  }

  _keepAliveLines() {
    return 'Connection: keep-alive\r\n';
  }

  _implicitHeader() {
    throw codedError(Error, 'ERR_METHOD_NOT_IMPLEMENTED', 'The _implicitHeader() method is not implemented');
  }

  flushHeaders() {
    if (!this._header) this._implicitHeader();
    this._send('');
  }

  cork() {
    this._corked++;
    this.socket?.cork();
  }

  uncork() {
    if (this._corked > 0) this._corked--;
    this.socket?.uncork();
  }

  /** @param {(socket: any) => void} action */
  _withSocket(action) {
    if (this.socket) action(this.socket);
    else this.once('socket', action);
    return this;
  }

  /** @param {number} ms @param {() => void} [callback] */
  setTimeout(ms, callback) {
    if (callback) this.on('timeout', callback);
    return this._withSocket((socket) => socket.setTimeout(ms));
  }

  /** @param {Error} [error] */
  destroy(error) {
    if (this.destroyed) return this;
    this.destroyed = true;
    this.errored = error;
    if (!this.socket) nextTick(() => this._close());
    return this._withSocket((socket) => socket.destroy(error));
  }

  _close() {
    if (this._closed) return;
    this._closed = true;
    if (this._events) this.emit('close');
  }

  pipe() {
    this.emit('error', codedError(Error, 'ERR_STREAM_CANNOT_PIPE', 'Cannot pipe, not readable'));
  }

  /** @param {Error} error */
  [Symbol.for('nodejs.rejection')](error) {
    this.destroy(error);
  }

  /** @returns {any} */
  get connection() {
    return this.socket;
  }

  set connection(socket) {
    this.socket = socket;
  }

  /** @returns {boolean} */
  get destroyed() {
    return this._destroyed || this._closed;
  }

  set destroyed(value) {
    this._destroyed = value;
  }

  get _headerSent() {
    return this._headTaken || this.finished;
  }

  set _headerSent(sent) {
    /** @type {boolean} */
    this._headTaken = sent;
  }

  get outputData() {
    return this._queue ?? [];
  }

  get closed() {
    return this._closed;
  }

  get writableEnded() {
    return this.finished;
  }

  get writableFinished() {
    return this.finished && this.outputSize === 0 && (!this.socket || this.socket.writableLength === 0);
  }

  get writableLength() {
    return this.outputSize + (this.socket?.writableLength ?? 0);
  }

  get writableHighWaterMark() {
    return this.socket?.writableHighWaterMark ?? this._highWaterMark();
  }

  get writableCorked() {
    return this._corked;
  }

  get writableNeedDrain() {
    return this._needDrain && !this.destroyed && !this.finished;
  }
}

Object.defineProperties(Methods.prototype, Object.getOwnPropertyDescriptors(HeaderMethods.prototype));

/** @type {Record<string, unknown>} */
const DEFAULTS = {
  chunkedEncoding: false,
  errored: null,
  finished: false,
  maxRequestsOnConnectionReached: false,
  outputSize: 0,
  sendDate: false,
  shouldKeepAlive: true,
  socket: null,
  strictContentLength: false,
  useChunkedEncodingByDefault: true,
  writable: true,
  writableObjectMode: false,
  _bodySize: 0,
  _closed: false,
  _contentLength: null,
  _corked: 0,
  _destroyed: false,
  _events: undefined,
  _fields: null,
  _hasBody: true,
  _header: null,
  _headTaken: false, // before end(), which sends it in any case
  _last: false, // the connection closes after this message
  _needDrain: false,
  _queue: null,
  _rejectBody: false,
  _removedCoding: false,
  _removedConnection: false,
  _removedLength: false,
  _trailer: '',
  _unique: null,
};

const OutgoingMessage = define(
  function OutgoingMessage(options) {
    if (options?.highWaterMark !== undefined) this._ownHighWaterMark = options.highWaterMark;
    if (options?.rejectNonStandardBodyWrites) this._rejectBody = true;
  },
  Methods,
  DEFAULTS,
);

module.exports = { DEFAULTS, OutgoingMessage };

'use strict';
// http.IncomingMessage. Most requests have no body and are never read, so the stream's state,
// like the headers, is made only when something asks for it.

const define = require('../net/define.js');

/** @type {any} */
const Readable = require('../stream/index.js').Readable;
const native = binding('http');

const MAX_HEADERS_COUNT = 1000;

/** @type {(object: object, name: string, value: any) => any} */
function settle(object, name, value) {
  Object.defineProperty(object, name, { value, writable: true, enumerable: true, configurable: true });
  return value;
}

/** @param {string[]} raw */
function distinct(raw) {
  /** @type {Record<string, string[]>} */
  const fields = Object.create(null);
  for (let i = 0; i < raw.length; i += 2) (fields[raw[i].toLowerCase()] ??= []).push(raw[i + 1]);
  return fields;
}

/**
 * Makes the state that the stream would have by now.
 * @param {any} message
 */
function startStream(message) {
  message._streaming = true;
  Readable.call(message, { highWaterMark: message.socket?.readableHighWaterMark });
  const state = message._readableState;
  state.readingMore = true; // The body is not asked for until someone reads.
  if (message._completeUnread) state.ended = true;
  if (message._dumped) {
    Object.assign(state, { flowing: true, endEmitted: true, destroyed: true, closed: true, closeEmitted: true });
  }
  return state;
}

/** @param {any} message */
function abortOnClose(message) {
  const controller = new (require('../web/index.js').AbortController)();
  if (message.destroyed) controller.abort();
  else message.once('close', () => controller.abort());
  return controller.signal;
}

class Methods extends Readable {
  /** @returns {any} */
  get connection() {
    return this.socket;
  }

  set connection(socket) {
    this.socket = socket;
  }

  /** @param {number} ms @param {() => void} [callback] */
  setTimeout(ms, callback) {
    if (callback) this.on('timeout', callback);
    this.socket.setTimeout(ms);
    return this;
  }

  _read() {
    if (!this._consuming) this._readableState.readingMore = false;
    this._consuming = true;
    this._resumeSocket();
  }

  _resumeSocket() {
    const socket = this.socket;
    if (socket?.readable && !socket._paused) socket.resume();
  }

  /** @param {Uint8Array} chunk */
  _addBody(chunk) {
    if (!this._dumped && !this.push(chunk)) this.socket.pause();
  }

  /** @param {string} trailers */
  _endBody(trailers) {
    this.complete = true;
    if (trailers.length > '\r\n'.length) {
      this._trailerBlock = trailers;
      for (const name of ['trailers', 'rawTrailers', 'trailersDistinct']) delete this[name];
    }
    this.push(null);
    this._resumeSocket();
  }

  _endEmpty() {
    if (this._streaming) this._endBody('');
    else this.complete = this._completeUnread = true;
  }

  // For a request without a body that nobody is to read: it has ended before the program sees it.
  _skipEmpty() {
    if (!this._streaming) this._completeUnread = this._dumped = true;
  }

  // Discards the body, so that the next message can be read.
  _dump() {
    if (this._dumped) return;
    var unwatched = this._completeUnread && !this._streaming && !this._events;
    if (!unwatched) this.removeAllListeners('data').resume();
    this._dumped = true;
  }

  /** @param {Error | null} error @param {(error?: Error | null) => void} done */
  _destroy(error, done) {
    if (!this.readableEnded || !this.complete) {
      this.aborted = true;
      this.emit('aborted');
    }
    // An aborted message is an error only to those who listen for one.
    const report = () => done(this.listenerCount('error') > 0 ? error : null);
    const socket = this.socket;
    if (!this.aborted || !socket || socket.destroyed) return process.nextTick(report);
    socket.destroy(error);
    const stopWatching = require('../stream/index.js').finished(socket, () => {
      stopWatching();
      process.nextTick(report);
    });
  }
}

/** @type {Record<string, (message: any) => unknown>} */
const madeOnDemand = {
  _readableState: startStream,
  client: (message) => message.socket,
  headers: (message) => native.headers(message._fieldBlock, message._maxHeaders, message.joinDuplicateHeaders),
  headersDistinct: (message) => distinct(message.rawHeaders),
  rawHeaders: (message) => native.rawHeaders(message._fieldBlock, message._maxHeaders),
  signal: abortOnClose,
  trailers: (message) => native.headers(message._trailerBlock, message._maxHeaders, message.joinDuplicateHeaders),
  trailersDistinct: (message) => distinct(message.rawTrailers),
  rawTrailers: (message) => native.rawHeaders(message._trailerBlock, message._maxHeaders),
};
for (const [name, make] of Object.entries(madeOnDemand)) {
  Object.defineProperty(Methods.prototype, name, {
    configurable: true,
    get() {
      // Frameworks derive prototypes from this one, and those must not gain a value for all to share.
      return Object.hasOwn(this, 'socket') ? settle(this, name, make(this)) : undefined;
    },
    set(value) {
      settle(this, name, value);
    },
  });
}

const IncomingMessage = define(
  function IncomingMessage(socket) {
    this.socket = socket;
  },
  Methods,
  {
    aborted: false,
    complete: false,
    httpVersion: '1.1',
    httpVersionMajor: 1,
    httpVersionMinor: 1,
    joinDuplicateHeaders: false,
    method: null,
    socket: null,
    statusCode: null,
    statusMessage: null,
    upgrade: false,
    url: '',
    _completeUnread: false, // it had no body, and was complete before the stream was made
    _consuming: false,
    _dumped: false,
    _events: undefined,
    _fieldBlock: '',
    _maxHeaders: MAX_HEADERS_COUNT,
    _streaming: false,
    _trailerBlock: '',
  },
);

module.exports = { IncomingMessage };

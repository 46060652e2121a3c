'use strict';
// http.ServerResponse.

const { Buffer } = require('../buffer/index.js');
const { codedError, invalidArgValue } = require('../internal/errors.js');
const { validateObject } = require('../internal/validate.js');
const define = require('../net/define.js');
const { checkedFields, headersSent, invalidCharacter, storeHead, toFields } = require('./head.js');
const { DEFAULTS, OutgoingMessage } = require('./outgoing.js');

const native = binding('http');

/** @type {Record<number, string>} */
const STATUS_CODES = native.statusCodes;
const LINK = /^<[^>\r\n]*>(?:\s*;\s*[^;"\s]+(?:=("?)[^;"\s]*\1)?)*$/;

/** @type {(response: any, given: any) => void} */
function mergeHeaders(response, given) {
  const list = toFields(given).filter(([name]) => name);
  if (!Array.isArray(given)) return list.forEach(([name, value]) => response.setHeader(name, value));
  // A list may repeat a name, and then replaces what was set with all of its values.
  for (const [name] of list) response.removeHeader(name);
  for (const [name, value] of list) response.appendHeader(name, value);
}

/** @param {any} response */
const close = (response) => response._close();

/** @this {any} */
function closeAssigned() {
  this._httpMessage?._close();
}

class Methods extends OutgoingMessage {
  /** @param {any} statusCode @param {any} [reason] @param {any} [headers] */
  writeHead(statusCode, reason, headers) {
    if (this._header) throw headersSent('write');
    var code = statusCode | 0;
    if (code < 100 || code > 999) {
      const shown = typeof statusCode === 'object' ? require('../util/index.js').inspect(statusCode) : statusCode;
      throw codedError(RangeError, 'ERR_HTTP_INVALID_STATUS_CODE', `Invalid status code: ${shown}`);
    }
    if (typeof reason !== 'string') {
      headers ??= reason;
      reason = this.statusMessage || STATUS_CODES[code] || 'unknown';
    }
    this.statusMessage = reason;
    if (code !== this.statusCode) /** @type {any} */ (this).statusCode = code;

    var list = this._fields;
    if (headers && list !== null) mergeHeaders(this, headers);
    else if (headers) list = checkedFields(headers);
    var line = 'HTTP/1.1 200 OK\r\n';
    if (code !== 200 || reason !== 'OK') {
      if (!native.validValue(reason)) throw invalidCharacter('statusMessage');
      if (code === 204 || code === 304 || code < 200) this._hasBody = false;
      line = `HTTP/1.1 ${code} ${reason}\r\n`;
    }
    // The client may or may not go on to send the body that it announced.
    if (this._awaitsContinue) this.shouldKeepAlive = false;
    storeHead(this, line, list);
    return this;
  }

  _implicitHeader() {
    this.writeHead(this.statusCode);
  }

  /** @param {number} code @param {import('./head.js').Field[]} list @param {() => void} [callback] */
  _inform(code, list, callback) {
    const head = `HTTP/1.1 ${code} ${STATUS_CODES[code]}\r\n${native.fields(list)[0]}\r\n`;
    this._writeRaw(Buffer.from(head, 'latin1'), callback);
  }

  /** @param {() => void} [callback] */
  writeContinue(callback) {
    this._inform(100, [], callback);
    this._awaitsContinue = false;
    this._sent100 = true;
  }

  /** @param {() => void} [callback] */
  writeProcessing(callback) {
    this._inform(102, [], callback);
  }

  /** @param {any} hints @param {() => void} [callback] */
  writeEarlyHints(hints, callback) {
    validateObject(hints, 'hints');
    const { link, ...others } = hints;
    const links = [link ?? []].flat();
    if (!links.every((each) => typeof each === 'string' && LINK.test(each))) {
      throw invalidArgValue(
        'hints',
        link,
        'must be an array or string of format "</styles.css>; rel=preload; as=style"',
      );
    }
    if (links.length > 0) this._inform(103, checkedFields({ Link: links.join(', '), ...others }), callback);
  }

  /** @param {any} socket */
  assignSocket(socket) {
    if (socket._httpMessage) {
      throw codedError(Error, 'ERR_HTTP_SOCKET_ASSIGNED', 'ServerResponse has an already assigned socket');
    }
    if (this._connection === null) socket.on('close', closeAssigned);
    socket._httpMessage = this;
    this.socket = socket;
    this.emit('socket', socket);
    this._flush();
  }

  /** @param {any} socket */
  detachSocket(socket) {
    socket.removeListener('close', closeAssigned);
    socket._httpMessage = this.socket = null;
  }

  _afterFinish() {
    var connection = this._connection;
    if (connection === null) return this.emit('finish');
    connection.answered(this);
    if (!this._events) return void (this._closed = true);
    process.nextTick(close, this);
    this.emit('finish');
  }

  /** @param {number} change */
  _countQueued(change) {
    this.outputSize += change;
    this._connection?.countQueued(change);
  }

  _highWaterMark() {
    return this._connection?.socket.writableHighWaterMark ?? super._highWaterMark();
  }

  _keepAliveLines() {
    return this._connection?.keepAliveLines() ?? super._keepAliveLines();
  }
}

const ServerResponse = define(
  function ServerResponse(req, options) {
    if (options) OutgoingMessage.call(this, options);
    this.req = req;
    if (req.method === 'HEAD') this._hasBody = false;
    if (req.httpVersionMajor < 1 || req.httpVersionMinor < 1) {
      this.useChunkedEncodingByDefault = /\bchunked\b/i.test(req.headers?.te);
      this.shouldKeepAlive = false;
    }
  },
  Methods,
  // The defaults are repeated because the engine searches each prototype in turn, on writes too.
  {
    ...DEFAULTS,
    req: null,
    sendDate: true,
    statusCode: 200,
    statusMessage: undefined,
    _awaitsContinue: false,
    _connection: null,
    _sent100: false,
  },
);

ServerResponse.prototype.writeHeader = ServerResponse.prototype.writeHead;

module.exports = { STATUS_CODES, ServerResponse };

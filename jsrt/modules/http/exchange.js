'use strict';
// A client request's time on a socket: reading the response, and handing the socket back.

const { channel } = require('../diagnostics_channel/index.js');
const { connectionReset } = require('../net/errors.js');
const { Socket } = require('../net/socket.js');
const { IncomingMessage } = require('./incoming.js');
const { BODY, END, HAS_BODY, HEAD, KEEP_ALIVE, UPGRADE } = require('./parser.js');
const { createParser, parse, parseEnd, parseError, setVersion } = require('./parser.js');

const native = binding('http');
const requestStarted = channel('http.client.request.start');
const requestFailed = channel('http.client.request.error');
const responseArrived = channel('http.client.response.finish');

/** @type {import('./parser.js').Handler} */
function handle(exchange, event, a, b, c, d) {
  if (event === HEAD) exchange.begin(a, b, c, d);
  else if (event === BODY) exchange.req.res._addBody(a);
  else if (event === END) exchange.req.res._endBody(a);
  else exchange.malformed(parseError(a, b, c, exchange.packet));
}

/** @type {(request: any, error: Error) => void} */
function emitError(request, error) {
  if (requestFailed.hasSubscribers) requestFailed.publish({ request, error });
  request.emit('error', error);
}

/** @param {any} req */
function emitClose(req) {
  req.destroyed = req._closed = true;
  req.emit('close');
}

/** @type {(req: any, socket: any, error?: Error) => void} */
function start(req, socket, error) {
  if (!error && !req.destroyed) return void new Exchange(req, socket);
  req.destroyed = true;
  if (!error && req.agent && !socket.destroyed) {
    socket._httpMessage = req; // The agent asks it whether to keep the socket.
    socket.emit('free');
  } else socket?.destroy();
  error ??= req.errored ?? (req.aborted ? undefined : connectionReset('socket hang up'));
  if (error) emitError(req, error);
  emitClose(req);
}

class Exchange {
  /** @param {any} req @param {any} socket */
  constructor(req, socket) {
    this.req = req;
    this.socket = socket;
    this.parser = createParser(req, true);
    /** @type {Uint8Array | undefined} */
    this.packet = undefined;
    this.reported = false;
    this.timedOut = false;

    // A reused socket still has the async context of the request before.
    if (socket instanceof Socket && socket._handle !== null) binding('net').own(socket._handle, socket);
    /** @type {Record<string, (value: any) => void>} */
    this.listeners = {
      data: (data) => parse(this.parser, (this.packet = data), handle, this),
      end: () => this.ended(),
      error: (error) => this.failed(error),
      close: () => this.closed(),
      drain: () => req._drained(),
      timeout: () => this.timeout(),
    };
    for (const type in this.listeners) socket.on(type, this.listeners[type]);
    socket._httpMessage = req;
    req.socket = socket;
    if (req.timeout !== undefined || req.agent?.options?.timeout) req._wantsTimeout = true;
    if (requestStarted.hasSubscribers) requestStarted.publish({ request: req });
    req.emit('socket', socket);
    req._flush();
  }

  /** @param {string} fields @param {number} flags @param {number} statusCode @param {string} statusMessage */
  begin(fields, flags, statusCode, statusMessage) {
    const { req, socket } = this;
    if (req.res) return this.abandon(); // a second response to one request
    const res = new IncomingMessage(socket);
    Object.assign(res, {
      statusCode,
      statusMessage,
      _fieldBlock: fields,
      joinDuplicateHeaders: req.joinDuplicateHeaders,
    });
    if (req.maxHeadersCount !== null) res._maxHeaders = req.maxHeadersCount;
    setVersion(res, flags);
    if (flags & UPGRADE || req.method === 'CONNECT') return this.upgrade(res);
    if (statusCode >= 100 && statusCode < 200 && statusCode !== 101) return this.inform(res);

    if (!(flags & KEEP_ALIVE)) req.shouldKeepAlive = false;
    req.res = res;
    res.req = req;
    if (responseArrived.hasSubscribers) responseArrived.publish({ request: req, response: res });
    res.on('end', () => this.consumed());
    if (req.aborted || !req.emit('response', res)) res._dump();
    if (!(flags & HAS_BODY)) res._endBody('');
  }

  /** @param {any} res */
  inform({ statusCode, statusMessage, httpVersion, httpVersionMajor, httpVersionMinor, headers, rawHeaders }) {
    if (statusCode === 100) this.req.emit('continue');
    const information = {
      statusCode,
      statusMessage,
      httpVersion,
      httpVersionMajor,
      httpVersionMinor,
      headers,
      rawHeaders,
    };
    this.req.emit('information', information);
  }

  /** @param {any} res */
  upgrade(res) {
    const { req, socket } = this;
    const event = req.method === 'CONNECT' ? 'connect' : 'upgrade';
    if (req.listenerCount(event) === 0) {
      this.reported = true;
      return this.abandon();
    }
    const head = native.stop(this.parser);
    req.res = res;
    res.upgrade = true;
    res._endEmpty();
    this.detach();
    socket.emit('agentRemove');
    socket._httpMessage = socket.readableFlowing = null;
    req.emit(event, res, socket, head);
    emitClose(req);
  }

  detach() {
    for (const type in this.listeners) this.socket.removeListener(type, this.listeners[type]);
  }

  abandon() {
    native.stop(this.parser);
    this.socket.destroy();
  }

  // The program has read the whole response.
  consumed() {
    const { req, socket } = this;
    req._ended = true;
    if (!req.shouldKeepAlive) {
      if (!socket.writable) return;
      if (typeof socket.destroySoon === 'function') socket.destroySoon();
      else socket.end();
    } else if (req.writableFinished) this.release();
    else req.once('finish', () => this.release());
  }

  release() {
    const { req, socket } = this;
    if (req.destroyed || req.res.aborted) return;
    // Bytes beyond the response would be taken for the answer to the next request.
    if (!native.idle(this.parser) || native.unread(this.parser) > 0) return this.abandon();
    if (req._wantsTimeout) socket.setTimeout?.(0);
    this.detach();
    const ignore = () => {};
    socket.on('error', ignore);
    req.destroyed = true;
    req.res.socket = null;
    process.nextTick(() => {
      emitClose(req);
      socket.removeListener('error', ignore).emit('free');
    });
  }

  timeout() {
    const { req } = this;
    if (req._wantsTimeout && !this.timedOut) req.emit('timeout');
    this.timedOut = req._wantsTimeout;
    req.res?.emit('timeout');
  }

  /** @param {Error} error */
  report(error) {
    this.reported = this.socket._hadError = true;
    emitError(this.req, error);
  }

  /** @param {Error} error */
  malformed(error) {
    this.abandon();
    this.report(error);
  }

  /** @param {Error} error */
  failed(error) {
    this.report(error);
    this.finishParsing();
  }

  finishParsing() {
    parseEnd(this.parser, (_, event, trailers) => event === END && handle(this, event, trailers), this);
  }

  hungUp() {
    if (!this.req.res && !this.reported) this.report(connectionReset('socket hang up'));
  }

  ended() {
    this.hungUp();
    this.finishParsing();
    this.socket.destroy();
  }

  closed() {
    const { req, socket } = this;
    socket.read();
    req.destroyed = true;
    if (req.res && !req.res.complete) req.res.destroy(connectionReset('aborted'));
    this.hungUp();
    emitClose(req);
  }
}

module.exports = { emitError, start };

'use strict';
// http.ClientRequest: its options and head. exchange.js reads the response.

const { Buffer } = require('../buffer/index.js');
const { channel } = require('../diagnostics_channel/index.js');
const { codedError, invalidArgType } = require('../internal/errors.js');
const { validateAbortSignal, validateString } = require('../internal/validate.js');
const define = require('../net/define.js');
const { validateTimeout } = require('../net/socket.js');
const { inContextOf } = require('./agent.js');
const { emitError, start } = require('./exchange.js');
const { checkName, checkedFields, headersSent, storeHead, toUniqueHeaders } = require('./head.js');
const { OutgoingMessage } = require('./outgoing.js');
const { validateParserOptions } = require('./parser.js');

const requestCreated = channel('http.client.request.created');

const BODYLESS_METHODS = ['GET', 'HEAD', 'DELETE', 'OPTIONS', 'TRACE', 'CONNECT'];

/**
 * Reads (url, options, callback), any of which may be left out.
 * @param {any[]} args
 * @returns {[any, Function | undefined]}
 */
function readArguments(args) {
  let [url, options, callback] = args;
  if (typeof url === 'string') url = new (require('../url/index.js').URL)(url);
  if (url?.href && url.protocol && url.auth === undefined && url.path === undefined) {
    url = require('../url/index.js').urlToHttpOptions(url);
  } else [url, options, callback] = [null, url, options];
  return typeof options === 'function' ? [{ ...url }, options] : [{ ...url, ...options }, callback];
}

/** @type {(options: any, fallback: any) => any} */
function chooseAgent({ agent, createConnection }, fallback) {
  if (agent === false) return new fallback.constructor();
  if (agent === undefined || agent === null) return typeof createConnection === 'function' ? undefined : fallback;
  if (typeof agent.addRequest === 'function') return agent;
  throw invalidArgType('options.agent', ['Agent-like Object', 'undefined', 'false'], agent);
}

/** @type {(options: any, name: string) => string | undefined} */
function readHost(options, name) {
  const host = options[name] ?? undefined;
  if (host === undefined || typeof host === 'string') return host;
  throw invalidArgType(`options.${name}`, ['string', 'undefined', 'null'], host);
}

/** @type {(req: any, options: any, defaultPort: number) => void} */
function setInitialHeaders(req, options, defaultPort) {
  const { headers, host, port, auth, setDefaultHeaders = true, setHost = setDefaultHeaders } = options;
  if (!setDefaultHeaders) req._removedConnection = req._removedLength = req._removedCoding = true;
  if (Array.isArray(headers)) return storeHead(req, req._startLine(), checkedFields(headers));
  for (const name of Object.keys(headers ?? {})) req.setHeader(name, headers[name]);
  if (setHost && !req.getHeader('host')) {
    const name = /^[^[].*:.*:|^::/.test(host) ? `[${host}]` : host;
    req.setHeader('Host', Number(port) === defaultPort ? name : `${name}:${port}`);
  }
  if (auth && !req.getHeader('authorization')) {
    req.setHeader('Authorization', `Basic ${Buffer.from(auth).toString('base64')}`);
  }
  if (req.getHeader('expect')) req._implicitHeader();
}

/** @type {(req: any, options: any) => void} */
function connectWithoutAgent(req, options) {
  let settled = false;
  /** @type {(error?: any, socket?: any) => void} */
  const created = (error, socket) => {
    if (settled) return;
    settled = true;
    if (error) process.nextTick(emitError, req, error);
    else req.onSocket(socket);
  };
  try {
    const socket = options.createConnection({ ...options, path: options.socketPath }, created);
    if (socket) created(null, socket);
  } catch (error) {
    created(error);
  }
}

/** @type {(this: any, ...args: any[]) => void} */
function construct(...args) {
  const [{ signal, ...options }, callback] = readArguments(args);
  const fallback = options._defaultAgent ?? require('./index.js').globalAgent;
  const agent = (this.agent = chooseAgent(options, fallback));
  const protocol = options.protocol || fallback.protocol;
  const expected = agent?.protocol || fallback.protocol;
  this.path = options.path || '/';
  if (protocol !== expected) {
    throw codedError(TypeError, 'ERR_INVALID_PROTOCOL', `Protocol "${protocol}" not supported. Expected "${expected}"`);
  }
  const defaultPort = options.defaultPort || agent?.defaultPort;
  options.port ||= defaultPort || 80;
  options.host = readHost(options, 'hostname') || readHost(options, 'host') || 'localhost';
  if (options.timeout !== undefined) this.timeout = validateTimeout(options.timeout, 'timeout');
  if (options.method !== undefined && options.method !== null) validateString(options.method, 'options.method');
  validateParserOptions(options, 'options.');
  validateAbortSignal(signal, 'options.signal');

  OutgoingMessage.call(this);
  this.method = checkName(options.method || 'GET', 'Method').toUpperCase();
  this.protocol = protocol;
  this.host = options.host;
  this.maxHeaderSize = options.maxHeaderSize;
  this.insecureHTTPParser = options.insecureHTTPParser;
  this.joinDuplicateHeaders = options.joinDuplicateHeaders;
  this.useChunkedEncodingByDefault = !BODYLESS_METHODS.includes(this.method);
  this.shouldKeepAlive = Boolean(agent) && (Boolean(agent.keepAlive) || Number.isFinite(agent.maxSockets));
  this._unique = toUniqueHeaders(options.uniqueHeaders);
  this._context = binding('context').get();
  if (callback) this.once('response', callback);
  setInitialHeaders(this, options, defaultPort);
  if (signal) abortOn(this, signal);
  if (agent) agent.addRequest(this, options);
  else connectWithoutAgent(this, options);
  if (requestCreated.hasSubscribers) requestCreated.publish({ request: this });
}

/** @type {(req: any, signal: AbortSignal) => void} */
function abortOn(req, signal) {
  const abort = () => req.destroy(require('../internal/errors.js').abortError(signal));
  if (signal.aborted) return abort();
  signal.addEventListener('abort', abort, { once: true });
  req.once('close', () => signal.removeEventListener('abort', abort));
}

class Methods extends OutgoingMessage {
  /** @returns {string} */
  get path() {
    return this._path;
  }

  set path(path) {
    if (/[^\x21-\xff]/.test(path)) {
      throw codedError(TypeError, 'ERR_UNESCAPED_CHARACTERS', 'Request path contains unescaped characters');
    }
    this._path = path;
  }

  _startLine() {
    return `${this.method} ${this.path} HTTP/1.1\r\n`;
  }

  _implicitHeader() {
    if (this._header) throw headersSent('render');
    storeHead(this, this._startLine(), this._fields);
  }

  /** @param {any} socket @param {Error} [error] */
  onSocket(socket, error) {
    // The socket may fail before the next tick, when the exchange begins to listen.
    const early = (/** @type {Error} */ failure) => (error ??= failure);
    socket?.on('error', early);
    inContextOf(this, () => {
      process.nextTick(() => {
        socket?.removeListener('error', early);
        start(this, socket, error);
      });
    });
  }

  abort() {
    if (!this.aborted) process.nextTick(() => this.emit('abort'));
    this.aborted = true;
    this.destroy();
  }

  /** @param {Error} [error] */
  destroy(error) {
    if (this.destroyed) return this;
    this.destroyed = true;
    this.errored = error ?? null;
    this.res?._dump();
    this.socket?.destroy(error);
    return this;
  }

  /** @param {number} ms @param {() => void} [callback] */
  setTimeout(ms, callback) {
    if (this._ended) return this;
    const timeout = validateTimeout(ms, 'msecs');
    this._wantsTimeout = true;
    if (callback) this.once('timeout', callback);
    return this._whenConnected((socket) => socket.setTimeout(timeout));
  }

  /** @param {boolean} [enable] */
  setNoDelay(enable) {
    this._whenConnected((socket) => socket.setNoDelay(enable));
  }

  /** @param {boolean} [enable] @param {number} [initialDelay] */
  setSocketKeepAlive(enable, initialDelay) {
    this._whenConnected((socket) => socket.setKeepAlive(enable, initialDelay));
  }

  /** @param {() => void} [callback] */
  clearTimeout(callback) {
    this.setTimeout(0, callback);
  }

  /** @param {(socket: any) => void} action */
  _whenConnected(action) {
    return this._withSocket((/** @type {any} */ socket) =>
      socket.connecting ? socket.once('connect', () => action(socket)) : action(socket),
    );
  }
}

const ClientRequest = define(
  function ClientRequest(...args) {
    construct.apply(this, args);
  },
  Methods,
  { aborted: false, maxHeadersCount: null, res: null, reusedSocket: false, _ended: false, _wantsTimeout: false },
);

module.exports = { ClientRequest, readArguments };

'use strict';
// The https module: http over sockets that secure.js has secured.

const http = require('../http/index.js');
const { GLOBAL_OPTIONS } = require('../http/agent.js');
const { codedError } = require('../internal/errors.js');
const define = require('../net/define.js');
const { Socket } = require('../net/socket.js');

const tls = () => require('./secure.js');

const HANDSHAKE_TIMEOUT = 120_000;
// Connections that differ in any of these are never shared.
const IDENTITY = ['ca', 'cert', 'key', 'rejectUnauthorized', 'servername', 'minVersion', 'maxVersion'];

class AgentMethods extends http.Agent {
  /** @param {any} options */
  createConnection(options) {
    const settings = tls().configure(options, false);
    const socket = new Socket(options);
    socket.encrypted = true;
    socket._opened = () => {
      tls().secure(socket, settings, (error) => {
        if (error) return socket.destroy(error);
        Socket.prototype._opened.call(socket);
        socket.emit('secureConnect');
      });
    };
    if (options.timeout) socket.setTimeout(options.timeout);
    return socket.connect(options);
  }

  /** @param {any} [options] */
  getName(options = {}) {
    return [super.getName(options), ...IDENTITY.map((name) => options[name] ?? '')].join(':');
  }
}

const Agent = define(function Agent(options) {
  if (!(this instanceof Agent)) return Reflect.construct(Agent, [options]);
  http.Agent.call(this, { defaultPort: 443, protocol: 'https:', ...options });
}, AgentMethods);

/** @type {(this: any, socket: any) => void} */
function accept(socket) {
  const timedOut = () => socket.destroy(codedError(Error, 'ERR_TLS_HANDSHAKE_TIMEOUT', 'TLS handshake timeout'));
  const timer = setTimeout(timedOut, this._handshakeTimeout).unref();
  const stopTimer = () => clearTimeout(timer);
  const failed = (/** @type {Error} */ error) => this.emit('tlsClientError', error, socket);
  socket.on('error', failed).on('close', stopTimer);
  tls().secure(socket, this._settings, (error) => {
    if (error) return socket.destroy(error);
    stopTimer();
    socket.off('error', failed).off('close', stopTimer);
    this.emit('secureConnection', socket);
  });
}

const Server = define(
  function Server(options, listener) {
    if (!(this instanceof Server)) return Reflect.construct(Server, [options, listener]);
    http.Server.call(this, options, listener);
    this._handshakeTimeout = options?.handshakeTimeout || HANDSHAKE_TIMEOUT;
    this.setSecureContext(options ?? {});
    this.on('connection', accept);
  },
  class extends http.Server {
    /** @param {object} options */
    setSecureContext(options) {
      // New certificates do not change whether clients must show theirs.
      const { requestCert, rejectUnauthorized } = (this._tlsOptions ??= /** @type {any} */ (options));
      this._settings = tls().configure({ ...options, requestCert, rejectUnauthorized }, true);
    }
  },
  { _connectionEvent: 'secureConnection' },
);

/** @param {any[]} args */
function request(...args) {
  const [options, callback] = require('../http/request.js').readArguments(args);
  return new http.ClientRequest({ ...options, _defaultAgent: https.globalAgent }, callback);
}

const https = {
  Agent,
  Server,
  globalAgent: new Agent(GLOBAL_OPTIONS),
  /** @type {(options?: object, listener?: Function) => any} */
  createServer: (options, listener) => new Server(options, listener),
  request,
  /** @param {any[]} args */
  get: (...args) => request(...args).end(),
};

module.exports = https;

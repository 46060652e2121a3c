'use strict';
// The https module: http over the sockets of tls.

const http = require('../http/index.js');
const { GLOBAL_OPTIONS } = require('../http/agent.js');
const define = require('../net/define.js');
const tls = require('../tls/index.js');

// Connections that differ in any of these are never shared.
const IDENTITY = ['ca', 'cert', 'key', 'rejectUnauthorized', 'servername', 'minVersion', 'maxVersion'];

class AgentMethods extends http.Agent {
  /** @param {any} options */
  createConnection(options) {
    return tls.connect(options);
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

const Server = define(
  function Server(options, listener) {
    if (!(this instanceof Server)) return Reflect.construct(Server, [options, listener]);
    http.Server.call(this, options, listener);
    tls._secureServer(this, options ?? {});
  },
  class extends http.Server {},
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

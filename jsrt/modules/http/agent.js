'use strict';
// http.Agent: the pool of connections that requests share.

const { invalidArgValue, outOfRange, unsupported } = require('../internal/errors.js');
const { validateNumber, validateString } = require('../internal/validate.js');
const define = require('../net/define.js');
const net = require('../net/index.js');

/** @type {any} */
const EventEmitter = require('../events/index.js');
const context = binding('context');

const MAX_FREE_SOCKETS = 256;
const KEEP_ALIVE_TIMEOUT_BUFFER = 1000;

/** @typedef {Record<string, any[]>} Table Lists by the name of a destination, none of them empty. */
/** @typedef {(error?: Error | null, socket?: any) => void} Created */

/** @type {(table: Table, name: string, item: unknown) => void} */
function remove(table, name, item) {
  const at = table[name]?.indexOf(item) ?? -1;
  if (at < 0) return;
  table[name].splice(at, 1);
  if (table[name].length === 0) delete table[name];
}

/** @type {(req: any, action: () => void) => void} */
function inContextOf(req, action) {
  const outer = context.get();
  context.set(req._context);
  try {
    action();
  } finally {
    context.set(outer);
  }
}

/** @this {any} */
function discardIdle() {
  this.destroy();
  this.emit('agentRemove');
}

/** @type {(agent: any, req: any, socket: any) => void} */
function give(agent, req, socket) {
  req.onSocket(socket);
  if (req.timeout !== undefined && req.timeout !== (agent.options.timeout || 0)) socket.setTimeout?.(req.timeout);
}

/** @type {(agent: any, req: any, options: any) => void} */
function open(agent, req, options) {
  agent.createSocket(req, options, (/** @type {any} */ error, /** @type {any} */ socket) => {
    if (error) req.onSocket(undefined, error);
    else give(agent, req, socket);
  });
}

/** @type {(agent: any, socket: any, options: any) => void} */
function track(agent, socket, options) {
  const leave = () => {
    for (const type in listeners) socket.removeListener(type, listeners[type]);
    agent.totalSocketCount--;
    agent.removeSocket(socket, options);
  };
  /** @type {Record<string, () => void>} */
  const listeners = {
    free: () => agent.emit('free', socket, options),
    timeout: () => agent.freeSockets[agent.getName(options)]?.includes(socket) && socket.destroy(),
    close: leave,
    agentRemove: leave,
  };
  for (const type in listeners) socket.on(type, listeners[type]);
}

/** @type {(this: any, socket: any, options: any) => void} */
function release(socket, options) {
  if (!socket.writable) return socket.destroy();
  const name = this.getName(options);
  const next = this.requests[name]?.[0];
  if (next) {
    remove(this.requests, name, next);
    return inContextOf(next, () => give(this, next, socket));
  }
  if (!this.keepAlive || !socket._httpMessage?.shouldKeepAlive) return socket.destroy();
  const free = this.freeSockets[name]?.length ?? 0;
  const crowded = free + (this.sockets[name]?.length ?? 0) > this.maxSockets || free >= this.maxFreeSockets;
  // Keeping it would starve requests to other places that wait for the total to fall.
  const needed = this.totalSocketCount >= this.maxTotalSockets && Object.keys(this.requests).length > 0;
  if (crowded || needed || !this.keepSocketAlive(socket)) return socket.destroy();
  socket._httpMessage = null;
  remove(this.sockets, name, socket);
  (this.freeSockets[name] ??= []).push(socket);
  socket.once('error', discardIdle);
}

/** @type {(options: any, req: any) => string} */
function serverName(options, req) {
  const header = req.getHeader('host');
  if (header) validateString(header, 'options.headers.host');
  const name = header ? header.replace(/^\[(.*)\].*$|:\d*$/, '$1') : options.host;
  return net.isIP(name) ? '' : name;
}

class Methods extends EventEmitter {
  /** @param {any[]} args */
  createConnection(...args) {
    return net.createConnection(...args);
  }

  /** @param {any} [options] */
  getName({ host, port, localAddress, family, socketPath } = {}) {
    const name = `${host || 'localhost'}:${port || ''}:${localAddress || ''}`;
    return name + (family === 4 || family === 6 ? `:${family}` : '') + (socketPath ? `:${socketPath}` : '');
  }

  /** @param {any} req @param {any} options */
  _optionsFor(req, options) {
    options = { ...options, ...this.options };
    if (options.socketPath) options.path = options.socketPath;
    options.servername ??= serverName(options, req);
    return options;
  }

  /** @param {any} req @param {any} options @param {number} [port] @param {string} [localAddress] */
  addRequest(req, options, port, localAddress) {
    options = this._optionsFor(req, typeof options === 'string' ? { host: options, port, localAddress } : options);
    const name = this.getName(options);
    const socket = this._takeFree(name);
    if (socket) {
      (this.sockets[name] ??= []).push(socket);
      this.reuseSocket(socket, req);
      return give(this, req, socket);
    }
    if (this.totalSocketCount >= this.maxTotalSockets) Object.values(this.freeSockets)[0]?.[0].destroy();
    if (this._hasRoom(name)) return open(this, req, options);
    req._agentOptions = options;
    (this.requests[name] ??= []).push(req);
  }

  /** @param {string} name */
  _takeFree(name) {
    for (let free; (free = this.freeSockets[name]);) {
      const socket = free.at(this.scheduling === 'fifo' ? 0 : -1);
      remove(this.freeSockets, name, socket);
      if (socket?.writable) return socket;
      if (!socket) break;
    }
  }

  /** @param {string} name */
  _hasRoom(name) {
    return (this.sockets[name]?.length ?? 0) < this.maxSockets && this.totalSocketCount < this.maxTotalSockets;
  }

  /** @param {any} req @param {any} options @param {Created} callback */
  createSocket(req, options, callback) {
    options = { ...this._optionsFor(req, options), encoding: null };
    if (this.keepAlive) Object.assign(options, { keepAlive: true, keepAliveInitialDelay: this.keepAliveMsecs });
    const name = this.getName(options);
    let settled = false;
    /** @type {Created} */
    const created = (error, socket) => {
      if (settled) return;
      settled = true;
      if (error) return callback(error);
      (this.sockets[name] ??= []).push(socket);
      this.totalSocketCount++;
      track(this, socket, options);
      callback(null, socket);
    };
    const socket = this.createConnection(options, created);
    if (socket) created(null, socket);
  }

  /** @param {any} socket @param {any} options */
  removeSocket(socket, options) {
    const own = this.getName(options);
    remove(this.sockets, own, socket);
    remove(this.freeSockets, own, socket);
    const name = [own, ...Object.keys(this.requests)].find((each) => this.requests[each] && this._hasRoom(each));
    if (name === undefined) return;
    const req = this.requests[name][0];
    remove(this.requests, name, req);
    inContextOf(req, () => open(this, req, req._agentOptions ?? options));
  }

  /** @param {any} socket */
  keepSocketAlive(socket) {
    socket.setKeepAlive?.(true, this.keepAliveMsecs);
    socket.unref?.();
    // Let go a little before the server says that it will.
    const hint = /^timeout=(\d+)/.exec(socket._httpMessage?.res?.headers['keep-alive'] ?? '');
    const allowed = hint ? Number(hint[1]) * 1000 - this.agentKeepAliveTimeoutBuffer : Infinity;
    const timeout = Math.min(this.options.timeout || 0, Math.max(allowed, 0));
    if (socket.timeout !== timeout) socket.setTimeout?.(timeout);
    return allowed > 0;
  }

  /** @param {any} socket @param {any} req */
  reuseSocket(socket, req) {
    socket.removeListener('error', discardIdle);
    socket.ref?.();
    req.reusedSocket = true;
  }

  destroy() {
    for (const socket of [this.freeSockets, this.sockets].flatMap(Object.values).flat()) socket.destroy();
  }
}

/** @type {(this: any, given?: any) => void} */
function construct(given) {
  EventEmitter.call(this);
  const options = { __proto__: null, ...given, noDelay: given?.noDelay ?? true, path: null };
  const { scheduling = 'lifo', maxTotalSockets = Infinity, agentKeepAliveTimeoutBuffer: buffer } = options;
  if (scheduling !== 'fifo' && scheduling !== 'lifo') {
    throw invalidArgValue('scheduling', scheduling, "must be one of: 'fifo', 'lifo'");
  }
  if (options.proxyEnv) throw unsupported('The Agent option proxyEnv');
  validateNumber(maxTotalSockets, 'maxTotalSockets');
  if (!(maxTotalSockets >= 1)) throw outOfRange('maxTotalSockets', '>= 1', maxTotalSockets);
  Object.assign(this, {
    options,
    defaultPort: options.defaultPort || 80,
    protocol: options.protocol || 'http:',
    requests: Object.create(null),
    sockets: Object.create(null),
    freeSockets: Object.create(null),
    keepAlive: options.keepAlive || false,
    keepAliveMsecs: options.keepAliveMsecs || 1000,
    agentKeepAliveTimeoutBuffer: Number.isFinite(buffer) && buffer >= 0 ? buffer : KEEP_ALIVE_TIMEOUT_BUFFER,
    maxSockets: options.maxSockets || Agent.defaultMaxSockets,
    maxFreeSockets: options.maxFreeSockets || MAX_FREE_SOCKETS,
    maxTotalSockets,
    scheduling,
    totalSocketCount: 0,
  });
  this.on('free', release);
}

const Agent = define(function Agent(options) {
  if (!(this instanceof Agent)) return Reflect.construct(Agent, [options]);
  construct.call(this, options);
}, Methods);
Agent.defaultMaxSockets = Infinity;

const GLOBAL_OPTIONS = { keepAlive: true, scheduling: 'lifo', timeout: 5000 };

module.exports = { Agent, GLOBAL_OPTIONS, globalAgent: new Agent(GLOBAL_OPTIONS), inContextOf };

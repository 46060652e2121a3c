'use strict';
// The net module: TCP and unix sockets.

const { defineLazy } = require('../internal/lazy.js');
const { validateBoolean } = require('../internal/validate.js');
const { normalizeArguments } = require('./arguments.js');
const { Server } = require('./server.js');
const { Socket } = require('./socket.js');

const connecting = () => require('./connect.js');

/** @param {any[]} args */
function connect(...args) {
  const normalized = normalizeArguments(args);
  const [options] = normalized;
  const socket = new Socket(options);
  if (options.timeout) socket.setTimeout(options.timeout);
  return socket.connect(normalized);
}

/** @typedef {(input: unknown) => boolean} Test */

const net = {
  Server,
  Socket,
  Stream: Socket,
  connect,
  createConnection: connect,
  /** @type {(options?: object, listener?: Function) => any} */
  createServer: (options, listener) => new Server(options, listener),
  /** @type {(input: unknown) => number} */
  isIP: (input) => connecting().isIP(input),
  /** @type {Test} */
  isIPv4: (input) => connecting().isIP(input) === 4,
  /** @type {Test} */
  isIPv6: (input) => connecting().isIP(input) === 6,
  getDefaultAutoSelectFamily: () => connecting().defaults.autoSelectFamily,
  /** @param {boolean} value */
  setDefaultAutoSelectFamily(value) {
    validateBoolean(value, 'value');
    connecting().defaults.autoSelectFamily = value;
  },
  getDefaultAutoSelectFamilyAttemptTimeout: () => connecting().defaults.attemptTimeout,
  /** @param {number} value */
  setDefaultAutoSelectFamilyAttemptTimeout(value) {
    connecting().defaults.attemptTimeout = connecting().validateAttemptTimeout(value, 'value');
  },
  _normalizeArgs: normalizeArguments,
};
defineLazy(net, ['BlockList', 'SocketAddress'], () => require('./blocklist.js'));

module.exports = net;

'use strict';
// Connecting a Socket: resolving its host, then trying each address in turn.

const { channel } = require('../diagnostics_channel/index.js');
const { codedError, invalidArgType } = require('../internal/errors.js');
const { validateBoolean, validateFunction, validateInteger } = require('../internal/validate.js');
const { validateNumber, validateString } = require('../internal/validate.js');
const { normalizeArguments } = require('./arguments.js');
const { systemError, validatePort } = require('./errors.js');

const native = binding('net');

const created = channel('net.client.socket');

const ADDRCONFIG = 32;
const ETIMEDOUT = -110;
const MIN_ATTEMPT_TIMEOUT = 10;
const defaults = { autoSelectFamily: true, attemptTimeout: 250 };

/** @typedef {{address: string, family: number}} Address */

/** @param {any} value */
const isIP = (value) => native.ipVersion(`${value}`);

/** @type {(value: any, name: string) => number} */
function validateAttemptTimeout(value, name) {
  validateInteger(value, name, 1, 2 ** 31 - 1);
  return Math.max(value, MIN_ATTEMPT_TIMEOUT);
}

/** @param {unknown} list */
function validateBlockList(list) {
  if (list instanceof require('./blocklist.js').BlockList) return list;
  throw invalidArgType('options.blockList', 'net.BlockList', list);
}

/** @type {(socket: any, args: any[]) => void} */
function connect(socket, args) {
  const [options, callback] = Array.isArray(args[0]) ? args[0] : normalizeArguments(args);
  if (created.hasSubscribers) created.publish({ socket });
  if (callback !== null) socket.once('connect', callback);
  if (options.port === undefined && (options.path === undefined || options.path === null)) {
    throw codedError(TypeError, 'ERR_MISSING_ARGS', 'The "options" or "port" or "path" argument must be specified');
  }
  if (Object.hasOwn(socket, 'write') && socket._readableState.ended) delete socket.write;
  if (socket.destroyed) {
    socket._undestroy();
    socket._peerName = undefined;
  }
  if (socket._handle === null) socket._attach(native.create());
  socket.connecting = true;
  if (!options.path) return resolve(socket, options);
  validateString(options.path, 'options.path');
  attempt(socket, { address: options.path }, {}, (error) => error && socket.destroy(error));
}

/** @param {any} options */
function validateOptions({ host, port, localAddress, localPort, autoSelectFamily, lookup }) {
  if (host) validateString(host, 'options.host');
  if (localAddress && !isIP(localAddress)) throw invalidAddress(localAddress);
  if (localPort) validateNumber(localPort, 'options.localPort');
  if (typeof port !== 'number' && typeof port !== 'string') {
    throw invalidArgType('options.port', ['number', 'string'], port);
  }
  validatePort(port);
  if (autoSelectFamily !== undefined) validateBoolean(autoSelectFamily, 'options.autoSelectFamily');
  if (lookup !== undefined && lookup !== null) validateFunction(lookup, 'options.lookup');
}

/** @param {unknown} address */
const invalidAddress = (address) => codedError(TypeError, 'ERR_INVALID_IP_ADDRESS', `Invalid IP address: ${address}`);

/** @type {(socket: any, options: any) => void} */
function resolve(socket, options) {
  validateOptions(options);
  const host = options.host || 'localhost';
  const port = Number(options.port);
  const timeout = options.autoSelectFamilyAttemptTimeout ?? defaults.attemptTimeout;
  const plan = {
    ...options,
    port,
    attemptTimeout: validateAttemptTimeout(timeout, 'options.autoSelectFamilyAttemptTimeout'),
  };
  const family = isIP(host);
  if (family) return process.nextTick(() => socket.connecting && tryInTurn(socket, [{ address: host, family }], plan));

  const wanted = { IPv4: 4, IPv6: 6 }[/** @type {string} */ (options.family)] ?? options.family;
  const all = (options.autoSelectFamily ?? defaults.autoSelectFamily) && !wanted && !options.localAddress;
  const lookup = options.lookup ?? require('../dns/index.js').lookup;
  const query = { family: options.family, hints: options.hints || (wanted ? 0 : ADDRCONFIG), ...(all && { all }) };
  socket._host = host;
  lookup(host, query, (/** @type {any} */ error, /** @type {any} */ found, /** @type {number} */ family) => {
    /** @type {Address[]} */
    const addresses = all && !error ? Array.from(found, (each) => ({ ...each })) : [{ address: found, family }];
    for (const each of addresses) socket.emit('lookup', error, each.address, each.family, host);
    if (!socket.connecting) return;
    const usable = addresses.filter((each) => isIP(each.address) && (each.family === 4 || each.family === 6));
    if (usable.length === 0) error ??= unusable(addresses[0], host, port);
    if (error) process.nextTick(() => socket.destroy(error));
    else tryInTurn(socket, alternateFamilies(usable), plan);
  });
}

/** @type {(first: Address | undefined, host: string, port: number) => Error} */
function unusable(first, host, port) {
  if (!first || !isIP(first.address)) return invalidAddress(first?.address);
  const message = `Invalid address family: ${first.family} ${host}:${port}`;
  return Object.assign(codedError(RangeError, 'ERR_INVALID_ADDRESS_FAMILY', message), { host, port });
}

/** @param {Address[]} addresses */
function alternateFamilies(addresses) {
  const distinct = [...new Map(addresses.map((each) => [each.address, each])).values()];
  const first = distinct.filter((each) => each.family === distinct[0].family);
  const second = distinct.filter((each) => each.family !== distinct[0].family);
  return distinct.flatMap((_, i) => [first[i], second[i]]).filter(Boolean);
}

/** @type {(socket: any, addresses: Address[], plan: any, errors?: any[]) => void} */
function tryInTurn(socket, addresses, plan, errors = []) {
  const { address, family } = addresses[errors.length];
  const { port, localPort } = plan;
  const isLast = errors.length === addresses.length - 1;
  if (addresses.length > 1) (socket.autoSelectFamilyAttemptedAddresses ??= []).push(`${address}:${port}`);

  /** @param {Error} [error] */
  const settle = (error) => {
    clearTimeout(timer);
    if (!error) return;
    errors.push(error);
    if (!isLast) return socket.connecting && tryInTurn(socket, addresses, plan, errors);
    socket.destroy(errors.length > 1 ? Object.assign(new AggregateError(errors), { code: errors[0].code }) : error);
  };
  const giveUp = () => {
    native.release(socket._handle);
    socket.emit('connectionAttemptTimeout', address, port, family);
    settle(systemError(ETIMEDOUT, 'connect', { address, port }));
  };
  const timer = isLast ? undefined : setTimeout(giveUp, plan.attemptTimeout);
  socket._cancelConnect = settle;

  if (socket.blockList?.check(address, `ipv${family}`)) {
    return settle(codedError(Error, 'ERR_IP_BLOCKED', `IP(${address}) is blocked by net.BlockList`));
  }
  socket.emit('connectionAttempt', address, port, family);
  if (!socket.connecting) return;
  const local = { address: plan.localAddress || (localPort && (family === 4 ? '0.0.0.0' : '::')), port: localPort };
  attempt(socket, { address, port }, local, (error) => {
    if (error) socket.emit('connectionAttemptFailed', address, port, family, error);
    settle(error);
  });
}

/** @type {(socket: any, remote: {address: string, port?: number}, local: any, settle: (error?: Error) => void) => void} */
function attempt(socket, remote, local, settle) {
  const handle = socket._handle;
  const [status, syscall] = native.connect(
    handle,
    remote.address,
    remote.port ?? -1,
    local.address || '',
    local.port || 0,
  );
  if (status < 0) {
    const name = native.name(handle, false);
    native.release(handle);
    if (syscall === 'bind') return settle(systemError(status, syscall, local));
    return settle(systemError(status, syscall, remote, ` - Local (${name?.[0]}:${name?.[2]})`));
  }
  socket._connected = (/** @type {number} */ status) => {
    if (socket._handle !== handle) return;
    if (status < 0) return settle(systemError(status, 'connect', remote));
    settle();
    socket._localName = undefined;
    socket._applyOptions();
    socket._opened();
  };
}

module.exports = { connect, defaults, isIP, validateAttemptTimeout, validateBlockList };

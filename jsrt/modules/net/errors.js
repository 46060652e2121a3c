'use strict';
// The errors of sockets, in Node's wording. A status is a negative errno.

const { codedError, invalidArgValue } = require('../internal/errors.js');

const native = binding('net');

/** @typedef {{address: string | null, port?: number}} Place */

/** @param {Place} place */
const describe = ({ address, port }) => (port ? `${address}:${port}` : address);

/** @type {(status: number, syscall: string, place?: Place, suffix?: string) => any} */
function systemError(status, syscall, place, suffix = '') {
  const code = native.errorName(status);
  const error = new Error(`${syscall} ${code}${place ? ` ${describe(place)}` : ''}${suffix}`);
  return Object.assign(error, { errno: status, code, syscall }, place);
}

/** @type {(status: number, place: Place) => Error} */
function listenError(status, place) {
  const code = native.errorName(status);
  const where = place.address === null ? '' : ` ${describe({ ...place, port: Math.max(place.port ?? 0, 0) })}`;
  const error = new Error(`listen ${code}: ${native.errorText(status)}${where}`);
  return Object.assign(error, { code, errno: status, syscall: 'listen' }, place);
}

/** @param {string} message */
const connectionReset = (message) => Object.assign(new Error(message), { code: 'ECONNRESET' });

/** @type {(port: any, name?: string) => number} */
function validatePort(port, name = 'Port') {
  const numeric = typeof port === 'number' || (typeof port === 'string' && port.trim() !== '');
  if (numeric && Number.isInteger(+port) && +port >= 0 && +port <= 0xffff) return +port;
  const received = require('../internal/errors.js').invalidArgType(name, 'number', port).message.split('Received ')[1];
  throw codedError(RangeError, 'ERR_SOCKET_BAD_PORT', `${name} should be >= 0 and < 65536. Received ${received}.`);
}

/** @type {(name: string, value: unknown, allowed: unknown[]) => void} */
function validateOneOf(name, value, allowed) {
  if (!allowed.includes(value))
    throw invalidArgValue(
      name,
      value,
      `must be one of: ${allowed.map((each) => (typeof each === 'string' ? `'${each}'` : each)).join(', ')}`,
    );
}

module.exports = { connectionReset, listenError, systemError, validateOneOf, validatePort };

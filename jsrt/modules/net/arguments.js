'use strict';

/**
 * A string that is not a port number names a unix socket.
 * @param {unknown} value
 */
const isPath = (value) => typeof value === 'string' && !(Number(value) >= 0);

/**
 * Reads the forms that connect and listen take: options, a path, or a port and a host; then a callback.
 * @param {any[]} args
 * @returns {[any, ((...args: any[]) => void) | null]}
 */
function normalizeArguments(args) {
  const [first, second] = args;
  const last = args[args.length - 1];
  const callback = typeof last === 'function' ? last : null;
  if (args.length === 0) return [{}, null];
  if (typeof first === 'object' && first !== null) return [first, callback];
  if (isPath(first)) return [{ path: first }, callback];
  return [typeof second === 'string' ? { port: first, host: second } : { port: first }, callback];
}

module.exports = { isPath, normalizeArguments };

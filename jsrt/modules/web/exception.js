'use strict';

/** The names that have a legacy number. @type {Record<string, [constant: string, code: number]>} */
const LEGACY = {
  IndexSizeError: ['INDEX_SIZE_ERR', 1],
  HierarchyRequestError: ['HIERARCHY_REQUEST_ERR', 3],
  InvalidCharacterError: ['INVALID_CHARACTER_ERR', 5],
  NotFoundError: ['NOT_FOUND_ERR', 8],
  NotSupportedError: ['NOT_SUPPORTED_ERR', 9],
  InvalidStateError: ['INVALID_STATE_ERR', 11],
  SyntaxError: ['SYNTAX_ERR', 12],
  InvalidAccessError: ['INVALID_ACCESS_ERR', 15],
  TypeMismatchError: ['TYPE_MISMATCH_ERR', 17],
  SecurityError: ['SECURITY_ERR', 18],
  NetworkError: ['NETWORK_ERR', 19],
  AbortError: ['ABORT_ERR', 20],
  QuotaExceededError: ['QUOTA_EXCEEDED_ERR', 22],
  TimeoutError: ['TIMEOUT_ERR', 23],
  DataCloneError: ['DATA_CLONE_ERR', 25],
};

class DOMException extends Error {
  /**
   * @param {string} [message]
   * @param {any} [options] The name, or an object with a name and a cause.
   */
  constructor(message = '', options = 'Error') {
    const isObject = typeof options === 'object' && options !== null;
    super(`${message}`, isObject ? options : undefined);
    const name = `${isObject ? (options.name ?? 'Error') : options}`;
    Object.defineProperty(this, 'name', { value: name, writable: true, configurable: true });
    Error.captureStackTrace(this, new.target);
  }

  get code() {
    return Object.hasOwn(LEGACY, this.name) ? LEGACY[this.name][1] : 0;
  }

  get [Symbol.toStringTag]() {
    return 'DOMException';
  }
}

const constants = Object.fromEntries(Object.values(LEGACY));
Object.assign(DOMException, constants);
Object.assign(DOMException.prototype, constants);

module.exports = { DOMException };

'use strict';
// Argument checks that throw Node's errors. The errors are loaded only once a check fails.

/** @typedef {(value: any, name: string) => void} Check */

const errors = () => require('./errors.js');

/** @type {Check} */
function validateFunction(value, name) {
  if (typeof value !== 'function') throw errors().invalidArgType(name, 'function', value);
}

/** @type {Check} */
function validateString(value, name) {
  if (typeof value !== 'string') throw errors().invalidArgType(name, 'string', value);
}

/** @type {Check} */
function validateBoolean(value, name) {
  if (typeof value !== 'boolean') throw errors().invalidArgType(name, 'boolean', value);
}

/** @type {(value: any, name: string, min?: number) => void} */
function validateNumber(value, name, min) {
  if (typeof value !== 'number') throw errors().invalidArgType(name, 'number', value);
  if (min !== undefined && !(value >= min)) throw errors().outOfRange(name, `>= ${min}`, value);
}

/** @type {(value: any, name: string, min?: number, max?: number) => void} */
function validateInteger(value, name, min = Number.MIN_SAFE_INTEGER, max = Number.MAX_SAFE_INTEGER) {
  validateNumber(value, name);
  if (!Number.isInteger(value)) throw errors().outOfRange(name, 'an integer', value);
  if (value < min || value > max) throw errors().outOfRange(name, `>= ${min} && <= ${max}`, value);
}

/** @type {Check} */
function validateObject(value, name) {
  if (value === null || typeof value !== 'object' || Array.isArray(value)) {
    throw errors().invalidArgType(name, 'object', value);
  }
}

/** @type {Check} */
function validateArray(value, name) {
  if (!Array.isArray(value)) throw errors().invalidArgType(name, 'Array', value);
}

/**
 * Accepts undefined, since a signal is optional nearly everywhere.
 * @type {Check}
 */
function validateAbortSignal(value, name) {
  if (value !== undefined && (value === null || typeof value !== 'object' || !('aborted' in value))) {
    throw errors().invalidArgType(name, 'AbortSignal', value);
  }
}

module.exports = {
  validateAbortSignal,
  validateArray,
  validateBoolean,
  validateFunction,
  validateInteger,
  validateNumber,
  validateObject,
  validateString,
};

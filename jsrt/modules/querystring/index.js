'use strict';

const native = binding('querystring');

const DEFAULT_MAX_KEYS = 1000;

/** @param {unknown} text */
function escape(text) {
  try {
    return encodeURIComponent(`${text}`);
  } catch (error) {
    if (!(error instanceof URIError)) throw error;
    throw require('../internal/errors.js').codedError(URIError, 'ERR_INVALID_URI', 'URI malformed');
  }
}

/** @param {unknown} text @returns {string} */
function unescape(text) {
  return native.unescape(`${text}`);
}

/**
 * @param {unknown} text @param {string} [separator] @param {string} [equals]
 * @param {{maxKeys?: number, decodeURIComponent?: (text: string) => string}} [options]
 */
function parse(text, separator, equals, options) {
  /** @type {Record<string, string | string[]>} */
  const query = Object.create(null);
  if (typeof text !== 'string' || text === '') return query;
  const decode = options?.decodeURIComponent ?? module.exports.unescape;
  const limit = typeof options?.maxKeys === 'number' ? options.maxKeys : DEFAULT_MAX_KEYS;
  /** @type {string[]} */
  let fields = native.pairs(text, `${separator || '&'}`, `${equals || '='}`, limit, decode !== unescape);
  if (decode !== unescape) {
    fields = fields.map((field) => {
      try {
        return field && decode(field);
      } catch {
        return unescape(field);
      }
    });
  }
  for (let i = 0; i < fields.length; i += 2) {
    const earlier = query[fields[i]];
    if (Array.isArray(earlier)) earlier.push(fields[i + 1]);
    else query[fields[i]] = earlier === undefined ? fields[i + 1] : [earlier, fields[i + 1]];
  }
  return query;
}

/** @param {unknown} value */
function toText(value) {
  const printable = Number.isFinite(value) || ['string', 'bigint', 'boolean'].includes(typeof value);
  return printable ? `${value}` : '';
}

/**
 * @param {any} query @param {string} [separator] @param {string} [equals]
 * @param {{encodeURIComponent?: (text: string) => string}} [options] @returns {string}
 */
function stringify(query, separator, equals, options) {
  if (typeof query !== 'object' || query === null) return '';
  const encode = options?.encodeURIComponent ?? module.exports.escape;
  const fields = [];
  for (const name of Object.keys(query)) {
    const prefix = encode(name) + (equals || '=');
    for (const value of Array.isArray(query[name]) ? query[name] : [query[name]]) {
      fields.push(prefix + encode(toText(value)));
    }
  }
  return fields.join(separator || '&');
}

module.exports = { decode: parse, encode: stringify, escape, parse, stringify, unescape };

'use strict';
// The head of an outgoing message: checking its fields, and choosing how the body is framed.

const { codedError, invalidArgValue } = require('../internal/errors.js');

const { dateLine, fieldKey, fields, validValue } = binding('http');

// What the fields already settle, as in fields.go.
const HAS_CONNECTION = 1;
const HAS_CLOSE = 2;
const HAS_CODING = 4;
const HAS_CHUNKED = 8;
const HAS_LENGTH = 16;
const HAS_DATE = 32;
const HAS_EXPECT = 64;
const HAS_TRAILER = 128;
const HAS_KEEP_ALIVE = 256;

/** @typedef {[name: string, value: any]} Field */

/**
 * Returns the name in lower case.
 * @type {(name: unknown, label?: string) => string}
 */
function checkName(name, label) {
  const key = fieldKey(name);
  if (key !== undefined) return key;
  const message = `${label ?? 'Header name'} must be a valid HTTP token ["${String(name)}"]`;
  throw codedError(TypeError, 'ERR_INVALID_HTTP_TOKEN', message);
}

/** @type {(name: string, value: unknown) => void} */
function checkValue(name, value) {
  if (value === undefined) {
    throw codedError(TypeError, 'ERR_HTTP_INVALID_HEADER_VALUE', `Invalid value "undefined" for header "${name}"`);
  }
  if (!validValue(value)) throw invalidCharacter(`header content ["${name}"]`);
}

/** @param {string} where */
const invalidCharacter = (where) => codedError(TypeError, 'ERR_INVALID_CHAR', `Invalid character in ${where}`);

/** @param {string} verb */
function headersSent(verb) {
  return codedError(Error, 'ERR_HTTP_HEADERS_SENT', `Cannot ${verb} headers after they are sent to the client`);
}

/**
 * Reads fields given as an object, as pairs, or as names and values in one flat list.
 * @param {any} given
 * @returns {Field[]}
 */
function toFields(given) {
  if (!Array.isArray(given)) return Object.entries(given);
  if (Array.isArray(given[0])) return given;
  if (given.length % 2 !== 0) throw invalidArgValue('headers', given);
  return Array.from({ length: given.length / 2 }, (_, i) => [given[2 * i], given[2 * i + 1]]);
}

/** @param {any} given */
function checkedFields(given) {
  const list = toFields(given);
  for (let i = 0; i < list.length; i++) {
    checkName(list[i][0]);
    if (Array.isArray(list[i][1])) list[i][1].forEach(checkValue.bind(null, list[i][0]));
    else checkValue(list[i][0], list[i][1]);
  }
  return list;
}

/** @type {(list: Field[] | Record<string, Field>, unique: Set<string>) => Field[]} */
function joinUnique(list, unique) {
  return Object.values(list).map(([name, value]) => [
    name,
    Array.isArray(value) && unique.has(name.toLowerCase()) ? value.join('; ') : value,
  ]);
}

/** @param {unknown} names */
const toUniqueHeaders = (names) => (Array.isArray(names) ? new Set(names.map((name) => name.toLowerCase())) : null);

/**
 * Sets message._header.
 * @param {any} message
 * @param {string} head The start line.
 * @param {Field[] | Record<string, Field> | null} list
 */
function storeHead(message, head, list) {
  var seen = 0;
  if (list !== null) {
    const found = fields(message._unique === null ? list : joinUnique(list, message._unique));
    head += found[0];
    seen = found[1];
    if (seen & HAS_LENGTH) message._contentLength = +found[2];
    if (seen & HAS_CHUNKED) message.chunkedEncoding = true;
    if (seen & HAS_CLOSE) message._last = true;
    else if (seen & HAS_CONNECTION) message.shouldKeepAlive = true;
    // Such a response has no body, but a client might wait for the last chunk of one.
    if (seen & HAS_CHUNKED && (message.statusCode === 204 || message.statusCode === 304)) {
      message.chunkedEncoding = message.shouldKeepAlive = false;
    }
  }
  var date = !(seen & HAS_DATE) && message.sendDate ? dateLine() : '';
  var connection = seen & HAS_CONNECTION ? '' : connectionLines(message, seen);
  var framing = seen & (HAS_LENGTH | HAS_CODING) ? '' : framingLine(message, seen);
  if (seen & HAS_TRAILER && !message.chunkedEncoding) {
    throw codedError(Error, 'ERR_HTTP_TRAILER_INVALID', 'Trailers are invalid with this transfer encoding');
  }
  message._header = `${head}${date}${connection}${framing}\r\n`; // One allocation, where + makes one each.
  if (seen & HAS_EXPECT) message._send('');
}

/** @type {(message: any, seen: number) => string} */
function connectionLines(message, seen) {
  if (message._removedConnection) {
    message._last = !message.shouldKeepAlive;
    return '';
  }
  if (!message.shouldKeepAlive || !(seen & HAS_LENGTH || message.useChunkedEncodingByDefault || message.agent)) {
    message._last = true;
    return 'Connection: close\r\n';
  }
  if (message.maxRequestsOnConnectionReached) return 'Connection: close\r\n';
  return seen & HAS_KEEP_ALIVE ? 'Connection: keep-alive\r\n' : message._keepAliveLines();
}

/** @type {(message: any, seen: number) => string} */
function framingLine(message, seen) {
  if (!message._hasBody) return '';
  if (message.useChunkedEncodingByDefault) {
    var length = message._contentLength;
    if (length !== null && !(seen & HAS_TRAILER) && !message._removedLength) return `Content-Length: ${length}\r\n`;
    if (!message._removedCoding) {
      message.chunkedEncoding = true;
      return 'Transfer-Encoding: chunked\r\n';
    }
  }
  message._last = true; // Only closing the connection can end this body.
  return '';
}

module.exports = {
  checkName,
  checkValue,
  checkedFields,
  headersSent,
  invalidCharacter,
  joinUnique,
  storeHead,
  toFields,
  toUniqueHeaders,
};

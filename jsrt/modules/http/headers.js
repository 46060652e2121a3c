'use strict';
// The methods of OutgoingMessage that keep its headers and trailers.

const { invalidArgType } = require('../internal/errors.js');
const { validateString } = require('../internal/validate.js');
const { checkName, checkValue, headersSent, invalidCharacter, joinUnique } = require('./head.js');

/** @type {any} */
const Stream = require('../stream/index.js');
const native = binding('http');

/** @type {Record<string, string>} */
const REMOVAL_FLAGS = {
  connection: '_removedConnection',
  'content-length': '_removedLength',
  'transfer-encoding': '_removedCoding',
};

/** @param {any} name */
function keyOf(name) {
  if (typeof name !== 'string') validateString(name, 'name');
  return native.fieldKey(name) ?? '';
}

// `_fields` is null, or maps each name in lower case to [name, value].
class HeaderMethods extends Stream {
  /** @param {string} name @param {unknown} value */
  setHeader(name, value) {
    if (this._header) throw headersSent('set');
    const key = checkName(name);
    checkValue(name, value);
    (this._fields ??= Object.create(null))[key] = [name, value];
    return this;
  }

  /** @param {any} headers */
  setHeaders(headers) {
    if (this._header) throw headersSent('set');
    if (Array.isArray(headers) || typeof headers?.keys !== 'function' || typeof headers.get !== 'function') {
      throw invalidArgType('headers', ['Headers', 'Map'], headers);
    }
    const cookies = [];
    for (const [name, value] of headers) {
      if (name === 'set-cookie') cookies.push(value);
      else this.setHeader(name, value);
    }
    return cookies.length > 0 ? this.setHeader('set-cookie', cookies.flat()) : this;
  }

  /** @param {string} name @param {unknown} value */
  appendHeader(name, value) {
    if (this._header) throw headersSent('append');
    const field = this._fields?.[checkName(name)];
    if (field === undefined) return this.setHeader(name, value);
    checkValue(name, value);
    field[1] = [field[1], value].flat();
    return this;
  }

  /** @param {string} name */
  getHeader(name) {
    const key = keyOf(name);
    return this._fields?.[key]?.[1];
  }

  /** @param {string} name */
  hasHeader(name) {
    const key = keyOf(name);
    return this._fields?.[key] !== undefined;
  }

  /** @param {string} name */
  removeHeader(name) {
    const key = keyOf(name);
    if (this._header) throw headersSent('remove');
    if (key === 'date') this.sendDate = false;
    else if (Object.hasOwn(REMOVAL_FLAGS, key)) this[REMOVAL_FLAGS[key]] = true;
    if (this._fields) delete this._fields[key];
  }

  getHeaderNames() {
    return Object.keys(this._fields ?? {});
  }

  getRawHeaderNames() {
    return Object.values(this._fields ?? {}).map((field) => field[0]);
  }

  getHeaders() {
    const headers = Object.create(null);
    for (const key in this._fields) headers[key] = this._fields[key][1];
    return headers;
  }

  get headersSent() {
    return Boolean(this._header);
  }

  /** @param {any} trailers */
  addTrailers(trailers) {
    /** @type {import('./head.js').Field[]} */
    const list = Array.isArray(trailers) ? trailers : Object.entries(trailers);
    for (const [name, value] of list) {
      checkName(name, 'Trailer name');
      if (!native.validValue(value)) throw invalidCharacter(`trailer content ["${name}"]`);
    }
    this._trailer = native.fields(this._unique === null ? list : joinUnique(list, this._unique))[0];
  }
}

module.exports = { HeaderMethods };

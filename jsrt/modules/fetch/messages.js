'use strict';
// The Request and Response of the Fetch standard.

const { unsupported } = require('../internal/errors.js');
const { Body } = require('./body.js');
const { Headers, immutable } = require('./headers.js');

/** @type {typeof globalThis.URL} */
const URL = /** @type {any} */ (require('../url/index.js')).URL;
const { fieldKey, validValue } = binding('http');

const NULL_BODY_STATUSES = [101, 204, 205, 304];
const REDIRECT_STATUSES = [301, 302, 303, 307, 308];
// Kept as given: they matter only to a browser.
const BROWSER_OPTIONS = {
  cache: 'default',
  credentials: 'same-origin',
  keepalive: false,
  mode: 'cors',
  referrerPolicy: '',
};

/** @param {unknown} input */
function parseURL(input) {
  try {
    return new URL(`${input}`);
  } catch (cause) {
    throw new TypeError(`Failed to parse URL from ${input}`, { cause });
  }
}

/** @param {string} method */
function normalizeMethod(method) {
  if (fieldKey(method) === undefined) throw new TypeError(`'${method}' is not a valid HTTP method.`);
  if (/^(connect|trace|track)$/i.test(method)) throw new TypeError(`'${method}' HTTP method is unsupported.`);
  return /^(delete|get|head|options|post|put)$/i.test(method) ? method.toUpperCase() : method;
}

class Request extends Body {
  /** @param {any} input @param {any} [init] */
  constructor(input, init) {
    super();
    init ??= {};
    /** @type {any} */
    const base = input instanceof Request ? input : {};
    const url = parseURL(base.url ?? input);
    if (url.username || url.password) {
      throw new TypeError(`Request cannot be constructed from a URL that includes credentials: ${input}`);
    }
    for (const name of ['dispatcher', 'integrity']) if (init[name]) throw unsupported(`The fetch option ${name}`);
    for (const [name, value] of Object.entries(BROWSER_OPTIONS))
      Reflect.set(this, name, init[name] ?? base[name] ?? value);
    /** @type {string} */
    this.url = url.href;
    this.method = normalizeMethod(`${init.method ?? base.method ?? 'GET'}`);
    this.headers = new Headers(init.headers ?? base.headers);
    /** @type {string} */
    this.redirect = init.redirect ?? base.redirect ?? 'follow';
    /** @type {AbortSignal} */
    this.signal =
      (init.signal === undefined ? base.signal : init.signal) ??
      new (require('../web/index.js').AbortController)().signal;
    if (!['follow', 'error', 'manual'].includes(this.redirect)) {
      throw new TypeError(
        `Request constructor: ${this.redirect} is not an accepted type. Expected one of follow, manual, error.`,
      );
    }
    const body = init.body ?? null;
    if ((body !== null || base.body) && (this.method === 'GET' || this.method === 'HEAD')) {
      throw new TypeError('Request with GET/HEAD method cannot have body.');
    }
    if (body !== null) this._setBody(body, this.headers);
    else if (base.body) this._setSource(base._takeSource());
  }

  clone() {
    const copy = new Request(this.url, { ...this });
    copy._setSource(this._copySource());
    return copy;
  }

  get [Symbol.toStringTag]() {
    return 'Request';
  }
}

class Response extends Body {
  type = 'default';
  url = '';
  redirected = false;

  /** @param {any} [body] @param {any} [init] */
  constructor(body = null, init = undefined) {
    super();
    this.status = Math.trunc(init?.status ?? 200);
    this.statusText = `${init?.statusText ?? ''}`;
    if (!(this.status >= 200 && this.status <= 599)) {
      throw new RangeError('init["status"] must be in the range of 200 to 599, inclusive.');
    }
    if (!validValue(this.statusText)) throw new TypeError('Invalid statusText');
    this.headers = new Headers(init?.headers);
    if (body === null) return;
    if (NULL_BODY_STATUSES.includes(this.status)) {
      throw new TypeError(`Response constructor: Invalid response status code ${this.status}`);
    }
    this._setBody(body, this.headers);
  }

  /** @param {unknown} data @param {any} [init] */
  static json(data, init) {
    const text = JSON.stringify(data);
    if (text === undefined) throw new TypeError('Value is not JSON serializable');
    const headers = new Headers(init?.headers);
    if (!headers.has('content-type')) headers.set('content-type', 'application/json');
    return new Response(text, { status: init?.status, statusText: init?.statusText, headers });
  }

  /** @param {unknown} url */
  static redirect(url, status = 302) {
    const location = parseURL(url).href;
    if (!REDIRECT_STATUSES.includes(status)) throw new RangeError(`Invalid status code ${status}`);
    return sealed({ status, headers: new Headers({ location }) });
  }

  static error() {
    return sealed({ type: 'error', status: 0 });
  }

  get ok() {
    return this.status >= 200 && this.status <= 299;
  }

  clone() {
    const copy = Object.assign(new Response(), this, { headers: new Headers(this.headers) });
    if (immutable.has(this.headers)) immutable.add(copy.headers);
    copy._setSource(this._copySource());
    return copy;
  }

  get [Symbol.toStringTag]() {
    return 'Response';
  }
}

/**
 * Makes a response whose headers cannot be changed.
 * @param {Partial<Response>} fields
 * @returns {Response}
 */
function sealed(fields) {
  const response = Object.assign(new Response(), fields);
  immutable.add(response.headers);
  return response;
}

module.exports = { URL, NULL_BODY_STATUSES, REDIRECT_STATUSES, Request, Response, sealed };

'use strict';
// fetch. Go makes each request; redirects are followed here, as the standard words them.

const { unsupported } = require('../internal/errors.js');
const { URL } = require('../url/index.js');
const { Headers } = require('./headers.js');
const { NULL_BODY_STATUSES, REDIRECT_STATUSES, Request, Response, sealed } = require('./messages.js');

const native = binding('fetch');

const MAX_REDIRECTS = 20;
const DEFAULT_HEADERS = { accept: '*/*', 'accept-language': '*', 'sec-fetch-mode': 'cors', 'user-agent': 'node' };
const BODY_HEADERS = ['content-encoding', 'content-language', 'content-length', 'content-location', 'content-type'];
const CREDENTIAL_HEADERS = ['authorization', 'cookie', 'proxy-authorization'];

/** @typedef {{url: URL, method: string, headers: Headers, body: Uint8Array, signal: AbortSignal}} Hop */

/** @param {unknown} cause */
const networkError = (cause) => new TypeError('fetch failed', { cause });

/**
 * Waits for a call into Go, unless the signal aborts first.
 * @param {AbortSignal} signal
 * @param {(callback: (error: Error | null, value: any) => void) => object} begin Returns the transfer.
 * @param {(cause: Error) => Error} wrap
 * @returns {Promise<[transfer: object, value: any]>}
 */
function abortable(signal, begin, wrap) {
  return new Promise((resolve, reject) => {
    const abort = () => {
      native.abort(transfer);
      reject(signal.reason);
    };
    const transfer = begin((error, value) => {
      signal.removeEventListener('abort', abort);
      if (error) reject(wrap(error));
      else resolve([transfer, value]);
    });
    if (signal.aborted) abort();
    else signal.addEventListener('abort', abort, { once: true });
  });
}

/** @type {(transfer: object, signal: AbortSignal) => import('./body.js').Source} */
function bodySource(transfer, signal) {
  const cancel = () => native.abort(transfer);
  /** @type {(all: boolean) => Promise<Uint8Array>} */
  const read = async (all) => {
    /** @param {Function} callback */
    const begin = (callback) => {
      native.read(transfer, all, callback);
      return transfer;
    };
    return (await abortable(signal, begin, (cause) => new TypeError('terminated', { cause })))[1];
  };
  return { next: () => read(false).then((chunk) => (chunk.length > 0 ? chunk : null)), rest: () => read(true), cancel };
}

/** @param {Hop} hop */
async function send({ url, method, headers, body, signal }) {
  if (url.protocol === 'data:' || url.protocol === 'blob:') throw unsupported(`Fetching a ${url.protocol} URL`);
  if (url.protocol !== 'http:' && url.protocol !== 'https:') throw networkError(new Error('unknown scheme'));
  const codings = headers.has('range') ? 'identity' : `${url.protocol === 'https:' ? 'br, ' : ''}gzip, deflate`;
  const defaults = Object.entries({ ...DEFAULT_HEADERS, 'accept-encoding': codings, connection: 'keep-alive' });
  const fields = [...headers, ...defaults.filter(([name]) => !headers.has(name))].flat();
  const verify = process.env.NODE_TLS_REJECT_UNAUTHORIZED !== '0';
  url.hash = '';
  /** @param {Function} callback */
  const begin = (callback) => native.send(method, url.href, fields, body, verify, callback);
  const [transfer, [status, statusText, ...received]] = await abortable(signal, begin, networkError);

  const response = { type: 'basic', url: url.href, status, statusText, headers: new Headers() };
  for (let i = 0; i < received.length; i += 2) response.headers.append(received[i], received[i + 1]);
  return { transfer, response };
}

/** @type {(hop: Hop, status: number, location: string) => void} */
function redirect(hop, status, location) {
  if (!URL.canParse(location, hop.url.href)) throw networkError(new TypeError(`Invalid URL: ${location}`));
  const url = new URL(location, hop.url);
  if (!/^https?:$/.test(url.protocol)) throw networkError(new Error('URL scheme must be a HTTP(S) scheme'));
  if (url.origin !== hop.url.origin) for (const name of CREDENTIAL_HEADERS) hop.headers.delete(name);
  if (status === 303 ? hop.method !== 'HEAD' : status < 303 && hop.method === 'POST') {
    hop.method = 'GET';
    hop.body = new Uint8Array(0);
    for (const name of BODY_HEADERS) hop.headers.delete(name);
  }
  hop.url = url;
}

/** @type {(input: unknown, init?: object) => Promise<Response>} */
async function fetch(input, init = undefined) {
  const request = new Request(input, init);
  const { method, headers, signal } = request;
  signal.throwIfAborted();
  const body = request.body ? await request.bytes() : new Uint8Array(0);
  const hop = { url: new URL(request.url), method, headers, body, signal };
  for (let redirects = 0; ; redirects++) {
    const { transfer, response } = await send(hop);
    const location = REDIRECT_STATUSES.includes(response.status) ? response.headers.get('location') : null;
    if (location === null || request.redirect === 'manual') {
      const result = sealed({ ...response, redirected: redirects > 0 });
      if (method !== 'HEAD' && !NULL_BODY_STATUSES.includes(result.status))
        result._setSource(bodySource(transfer, signal));
      return result;
    }
    native.abort(transfer);
    if (request.redirect === 'error') throw networkError(new Error('unexpected redirect'));
    if (redirects === MAX_REDIRECTS) throw networkError(new Error('redirect count exceeded'));
    redirect(hop, response.status, location);
  }
}

module.exports = { Headers, Request, Response, fetch };

'use strict';

const { codedError, invalidArgType } = require('../internal/errors.js');
const { validateString } = require('../internal/validate.js');
const { URL } = require('./whatwg.js');

/** @param {any} url */
function fileURLToPath(url) {
  if (typeof url === 'string') url = new URL(url);
  else if (!url?.href || !url.protocol) throw invalidArgType('path', ['string', 'URL'], url);
  if (url.protocol !== 'file:') throw codedError(TypeError, 'ERR_INVALID_URL_SCHEME', 'The URL must be of scheme file');
  if (url.hostname !== '') {
    const message = `File URL host must be "localhost" or empty on ${process.platform}`;
    throw codedError(TypeError, 'ERR_INVALID_FILE_URL_HOST', message);
  }
  if (/%2f/i.test(url.pathname)) {
    throw codedError(TypeError, 'ERR_INVALID_FILE_URL_PATH', 'File URL path must not include encoded / characters');
  }
  return decodeURIComponent(url.pathname);
}

/** @param {string} path */
function pathToFileURL(path) {
  validateString(path, 'path');
  let absolute = require('../path/index.js').resolve(path);
  if (path.endsWith('/') && absolute !== '/') absolute += '/';
  return new URL(`file://${absolute.replace(/[%\\?#[\]^|\s]/g, encodeURIComponent).replaceAll('~', '%7E')}`);
}

module.exports = { fileURLToPath, pathToFileURL };

'use strict';
// Turns a connected net.Socket into a TLS one, in place.

const { Buffer } = require('../buffer/index.js');
const { codedError, unsupported } = require('../internal/errors.js');

const native = binding('tls');

// Ignoring any of these would leave a connection less strict, or other, than the program asked for.
const MISSING_OPTIONS = [
  'ALPNCallback',
  'SNICallback',
  'checkServerIdentity',
  'ciphers',
  'crl',
  'ecdhCurve',
  'passphrase',
  'pfx',
  'pskCallback',
  'secureContext',
  'secureOptions',
  'secureProtocol',
  'sigalgs',
  'socket',
];

/** @param {any} value PEM text or bytes, or a list of those. */
const toPem = (value) =>
  [value ?? []]
    .flat()
    .map((each) => Buffer.from(each.pem ?? each).toString())
    .join('\n');

/** @param {any} [version] */
function checkVersion(version = '') {
  if (/^(TLSv1(\.[123])?)?$/.test(version)) return version;
  throw codedError(TypeError, 'ERR_TLS_INVALID_PROTOCOL_VERSION', `"${version}" is not a valid TLS protocol version`);
}

/** @type {(options: any, server: boolean) => {verify: boolean, handle: object}} */
function configure(options, server) {
  const missing = MISSING_OPTIONS.find((name) => options[name]);
  if (missing) throw unsupported(`The TLS option ${missing}`);
  const wanted = options.rejectUnauthorized ?? (server || process.env.NODE_TLS_REJECT_UNAUTHORIZED !== '0');
  const requestCert = Boolean(options.requestCert);
  const verify = wanted !== false && (!server || requestCert);
  const handle = native.configure({
    server,
    verify,
    requestCert,
    ca: toPem(options.ca),
    cert: toPem(options.cert),
    key: toPem(options.key),
    servername: options.servername || options.host || 'localhost',
    minVersion: checkVersion(options.minVersion),
    maxVersion: checkVersion(options.maxVersion),
  });
  return { verify, handle };
}

/** @type {(socket: any, settings: ReturnType<typeof configure>, done: (error?: Error) => void) => void} */
function secure(socket, settings, done) {
  // The descriptor is about to be replaced by one that has no addresses.
  socket._name(false);
  socket._peerName = binding('net').name(socket._handle, true) ?? undefined;
  const session = native.secure(
    socket._handle,
    settings.handle,
    (/** @type {any} */ error, /** @type {string} */ protocol) => {
      if (socket.destroyed) return;
      socket.authorized = !error && settings.verify;
      socket.getProtocol = () => protocol;
      done(error);
    },
  );
  socket.encrypted = true;
  socket.getPeerCertificate = () => {
    throw unsupported('socket.getPeerCertificate');
  };
  if (session === null) return;
  socket._endError = () => native.failure(session);
  socket._released = () => native.close(session);
}

module.exports = { configure, secure };

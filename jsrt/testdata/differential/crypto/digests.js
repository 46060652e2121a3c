const crypto = require('crypto');
const { Readable } = require('stream');
const { buffer } = require('stream/consumers');
const { called, show, showCodes, showLater } = require('../outcome.js');

const names = ['md5', 'sha1', 'sha224', 'SHA256', 'sha-384', 'RSA-SHA512', 'sha512-256', 'sha3-256'];
const finished = crypto.createHash('md5');
const mac = crypto.createHmac('md5', '');
show(
  ...names.map((name) => () => [
    crypto.createHash(name).update('é').update('00ff', 'hex').update(Uint16Array.of(1)).digest('base64url'),
    crypto.createHmac(name, Buffer.from('key')).update('text').digest(),
    crypto.hash(name, Buffer.alloc(100000)),
    crypto.createHash(name).update('a').copy().update('b').digest('hex'),
  ]),
  () => [finished.digest('nope'), mac.digest('hex'), mac.digest('hex'), finished instanceof crypto.Hash],
  () => finished.digest(),
  () => finished.update('a'),
  () => crypto.createHash('nope'),
  () => crypto.createHash(),
  () => crypto.createHmac('nope', 'key'),
  () => crypto.createHash('md5').update(5),
  () => crypto.createHash('md5').end('a').read(),
  () => [crypto.timingSafeEqual(Buffer.of(1), Uint8Array.of(1)), crypto.timingSafeEqual(Buffer.of(1), Buffer.of(2))],
  () => crypto.timingSafeEqual(Buffer.of(1), Buffer.of()),
  () => crypto.pbkdf2Sync('secret', Buffer.from('salt'), 10, 40, 'sha256'),
  () => crypto.pbkdf2Sync('', '', 1, 4, 'sha1'),
  () => crypto.pbkdf2Sync('a', 'b', 0, 4, 'sha1'),
  () => crypto.pbkdf2Sync('a', 'b', 1, 2 ** 31, 'sha1'),
  () => crypto.pbkdf2Sync('a', 'b', 1, 4, 'nope'),
  () => crypto.pbkdf2Sync('a', 'b', 1, 4),
  () => [crypto.scryptSync('a', 'b', 8), crypto.scryptSync('a', 'b', 8, { cost: 16, r: 2, p: 3 })],
  () => new Uint8Array(crypto.hkdfSync('sha256', 'key', 'salt', 'info', 10)),
);
showCodes(
  () => crypto.scryptSync('a', 'b', 8, { N: 3 }),
  () => crypto.scryptSync('a', 'b', 8, { N: 2 ** 20 }),
  () => crypto.scryptSync('a', 'b', 8, { N: 2, cost: 2 }),
  () => crypto.createHmac('md5', 5),
  () => crypto.timingSafeEqual('a', 'a'),
);
showLater(
  () => called(crypto.pbkdf2, 'a', 'b', 2, 8, 'sha512'),
  () => called(crypto.scrypt, 'a', 'b', 8, { N: 4 }),
  () => buffer(Readable.from(['a', 'b']).pipe(crypto.createHash('sha1'))),
  async () => new Uint8Array(await globalThis.crypto.subtle.digest('SHA-256', Buffer.from('a'))),
  () => new Promise((resolve) => crypto.createHmac('md5', 'k').on('data', resolve).setEncoding('hex').end('a')),
  () => crypto.subtle.digest('MD5', Buffer.of()),
);

const crypto = require('crypto');
const { called, show, showLater } = require('../outcome.js');

const filled = (bytes) => bytes.some((byte) => byte !== 0);
const UUID = /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/;
show(
  () => [crypto.randomBytes(0), crypto.randomBytes(32).length, crypto.randomBytes(32).equals(crypto.randomBytes(32))],
  ...[-1, 2 ** 31, NaN, '1'].map((size) => () => crypto.randomBytes(size)),
  () => {
    const words = crypto.randomFillSync(new Uint32Array(24), 8, 8);
    return [0, 8, 16].map((start) => filled(words.subarray(start, start + 8)));
  },
  () => crypto.randomFillSync(Buffer.alloc(4), 2, 3),
  () => crypto.randomFillSync('a'),
  () => [...new Set(Array.from({ length: 500 }, () => crypto.randomInt(-1, 3)))].sort(),
  ...[[1], [0], [1.5], [2, 2], [2 ** 48]].map((bounds) => () => crypto.randomInt(...bounds)),
  () => [UUID.test(crypto.randomUUID()), UUID.test(globalThis.crypto.randomUUID()), crypto.randomUUID() === crypto.randomUUID()],
  () => filled(globalThis.crypto.getRandomValues(new Int16Array(16))),
  () => crypto.getRandomValues(new Float32Array(1)),
  () => crypto.getRandomValues(new Uint8Array(65537)),
);
showLater(
  async () => filled((await called(crypto.randomBytes, 32))[1]),
  async () => filled((await called(crypto.randomFill, Buffer.alloc(32)))[1]),
  () => called(crypto.randomInt, 5, 6),
);

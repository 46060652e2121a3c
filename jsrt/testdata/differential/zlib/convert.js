const zlib = require('zlib');
const { called, show, showLater } = require('../outcome.js');

// Two compressors need not agree on their bytes, so these were made by Node.
const hex = (digits) => Buffer.from(digits, 'hex');
const gzipped = hex('1f8b08000000000000034b4c4a0600c241243503000000');
const deflated = hex('789c4b4c4a0600024d0127');
const text = 'é and more '.repeat(5000);
const pairs = ['gzip gunzip', 'gzip unzip', 'deflate inflate', 'deflate unzip', 'deflateRaw inflateRaw', 'brotliCompress brotliDecompress'].map((pair) => pair.split(' '));
const dictionary = Buffer.from('and more');

for (const [pack, unpack] of pairs) {
  const packed = zlib[`${pack}Sync`](text);
  const expand = zlib[`${unpack}Sync`];
  show(
    () => [packed.length < 1000, `${expand(packed)}` === text, expand(zlib[`${pack}Sync`](''))],
    () => expand(packed, { maxOutputLength: 100 }),
    () => expand(packed, { maxOutputLength: 60000 }).length,
    () => expand(packed.subarray(0, packed.length >> 1)),
    () => expand(Buffer.of()),
  );
}
show(
  () => [zlib.gunzipSync(gzipped), zlib.inflateSync(deflated), zlib.inflateRawSync(deflated.subarray(2))],
  () => [zlib.brotliDecompressSync(hex('0b018061626303')), zlib.gzipSync('a').subarray(0, 10)],
  ...[gzipped, Buffer.alloc(9), Buffer.from('garbage')].map((tail) => () => zlib.gunzipSync(Buffer.concat([gzipped, tail]))),
  () => zlib.inflateSync(Buffer.concat([deflated, deflated])),
  () => zlib.gunzipSync(gzipped.subarray(0, -4), { finishFlush: zlib.constants.Z_SYNC_FLUSH }),
  () => zlib.gunzipSync(Buffer.from(gzipped).fill(0, 15, 19)),
  () => zlib.gunzipSync('plain'),
  () => zlib.inflateSync('plain'),
  () => zlib.inflateSync(zlib.deflateSync('and more', { dictionary }), { dictionary }),
  () => zlib.inflateSync(zlib.deflateSync('and more', { dictionary })),
  () => [0, 9].map((level) => zlib.gzipSync(text, { level }).length > text.length),
  () => zlib.gzipSync('a', { level: 10 }),
  () => [zlib.crc32('abc'), zlib.crc32(Buffer.from('c'), zlib.crc32('ab'))],
  () => ['Z_FINISH', 'Z_BUF_ERROR', 'Z_BEST_SPEED', 'Z_FIXED', 'BROTLI_PARAM_SIZE_HINT'].map((name) => zlib.constants[name]),
);
showLater(
  ...pairs.map(([pack, unpack]) => async () => called(zlib[unpack], (await called(zlib[pack], 'abc', {}))[1])),
  () => called(zlib.gunzip, 'plain'),
  () => called(zlib.gunzip, gzipped, { maxOutputLength: 2 }),
);

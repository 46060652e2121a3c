const { once } = require('events');
const { Readable, Writable } = require('stream');
const { buffer, text } = require('stream/consumers');
const { pipeline } = require('stream/promises');
const { setTimeout: sleep } = require('timers/promises');
const zlib = require('zlib');
const { seeded, showLater } = require('../outcome.js');

const random = seeded(11);
const data = Buffer.alloc(400000, Buffer.from(Array.from({ length: 3000 }, () => random(256))));
const pairs = ['Gzip Gunzip', 'Gzip Unzip', 'Deflate Inflate', 'DeflateRaw InflateRaw', 'BrotliCompress BrotliDecompress'].map((pair) => pair.split(' '));
const quick = { params: { [zlib.constants.BROTLI_PARAM_QUALITY]: 4 } };

function pieces(bytes, size) {
  const list = [];
  for (let at = 0; at < bytes.length; at += list.at(-1).length) list.push(bytes.subarray(at, at + 1 + random(size)));
  return Readable.from(list);
}

showLater(
  ...pairs.flatMap(([pack, unpack]) => [
    async () => {
      const packer = zlib[`create${pack}`](quick);
      const packed = await buffer(pieces(data, 50000).pipe(packer));
      const received = [];
      const slow = new Writable({ write: (chunk, _, done) => received.push(chunk) && setImmediate(done) });
      await pipeline(pieces(packed, 200), zlib[`create${unpack}`](), slow);
      return [packer.bytesWritten, packer instanceof zlib[pack], data.equals(Buffer.concat(received))];
    },
    // What is flushed can be read before the stream ends.
    async () => {
      const packer = zlib[`create${pack}`](quick);
      const unpacker = packer.pipe(zlib[`create${unpack}`]());
      const seen = [];
      for (const word of ['first', 'second']) {
        packer.write(word);
        packer.flush();
        seen.push(`${await once(unpacker, 'data')}`);
      }
      packer.end();
      await once(unpacker, 'close');
      return seen;
    },
  ]),
  () => text(zlib.createGunzip().end('plain text')),
  () => text(zlib.createGunzip().end(zlib.gzipSync('abc').subarray(0, 12))),
  () => text(zlib.createGunzip().end()),
  () => text(zlib.createInflate({ finishFlush: zlib.constants.Z_SYNC_FLUSH }).end(zlib.deflateSync('abc').subarray(0, -2))),
  () => text(pieces(Buffer.concat([zlib.gzipSync('a'), zlib.gzipSync('b')]), 1).pipe(zlib.createGunzip())),
  () => text(zlib.createInflate().end(Buffer.concat([zlib.deflateSync('abc'), data]))),
  async () => zlib.gunzipSync(await buffer(zlib.createGzip().end())),
  // With nobody reading, a small input does not expand any further.
  async () => {
    const unpacker = zlib.createGunzip().end(zlib.gzipSync(Buffer.alloc(2e7)));
    await once(unpacker, 'readable');
    await sleep(50);
    const bounded = unpacker.readableLength < 1e6;
    await once(unpacker.destroy(), 'close');
    return bounded;
  },
);

const fs = require('fs');
const { pipeline } = require('stream/promises');
const { describeError, enterScratchDirectory, openDescriptors, showLater } = require('../outcome.js');

enterScratchDirectory();
fs.writeFileSync('digits', '0123456789é');
const large = Buffer.alloc(300000, 'abcdefg');
fs.writeFileSync('large', large);
const before = openDescriptors();

function events(stream, act) {
  const seen = [];
  for (const name of ['open', 'ready', 'end', 'finish']) stream.on(name, () => seen.push(name));
  if (stream.read) stream.on('data', (chunk) => seen.push(chunk.length > 20 ? chunk.length : chunk));
  stream.on('error', (error) => seen.push(describeError(error)));
  act?.(stream);
  return new Promise((resolve) => stream.on('close', () => resolve([seen, stream.bytesRead ?? stream.bytesWritten, stream.fd])));
}

showLater(
  ...[undefined, 'utf8', { start: 2, end: 4 }, { end: 0 }, { start: 99 }, { highWaterMark: 11, encoding: 'utf8' }].map(
    (options) => () => events(fs.createReadStream('digits', options)),
  ),
  () => events(fs.createReadStream('large')),
  () => events(fs.createReadStream('none')),
  () => events(fs.createReadStream('.')),
  () => events(fs.createReadStream('large'), (stream) => stream.once('data', () => stream.destroy())),
  () => events(fs.createReadStream('large'), (stream) => stream.close()),
  () => events(fs.createReadStream(null, { fd: fs.openSync('digits') })),
  async () => events((await fs.promises.open('digits')).createReadStream({ start: 9 })),
  async () => {
    const handle = await fs.promises.open('out', 'w');
    return [await events(handle.createWriteStream(), (stream) => stream.end('by handle')), handle.fd];
  },
  async () => fs.createReadStream('digits', { start: 3, end: 2 }),
  () => events(fs.createWriteStream('out'), (stream) => [stream.write('a'), stream.write('62', 'hex'), stream.end('c')]),
  () => events(fs.createWriteStream('out', { flags: 'a', flush: true }), (stream) => stream.end('d')),
  () => events(fs.createWriteStream('out', { flags: 'r+', start: 1 }), (stream) => [stream.write('X'), stream.close()]),
  () => fs.promises.readFile('out', 'utf8'),
  () => events(fs.createWriteStream('none/out'), (stream) => stream.end('a')),
  () => events(fs.createWriteStream('/dev/full'), (stream) => stream.end('a')),
  async () => [await pipeline(fs.createReadStream('large'), fs.createWriteStream('copy')), large.equals(fs.readFileSync('copy'))],
  async () => {
    const stream = fs.createReadStream('digits', { autoClose: false }).resume();
    await new Promise((resolve) => stream.on('end', resolve));
    return [stream.path, stream.pending, stream instanceof fs.ReadStream, fs.fstatSync(stream.fd).size, fs.closeSync(stream.fd)];
  },
);
process.on('exit', () => console.log('descriptors left open', openDescriptors() - before));

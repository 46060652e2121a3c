const { AsyncLocalStorage } = require('async_hooks');
const { once } = require('events');
const fs = require('fs');
const promises = require('fs/promises');
const { Readable } = require('stream');
const { promisify } = require('util');
const { called, enterScratchDirectory, show, showLater } = require('../outcome.js');

enterScratchDirectory();
show(
  () => fs.promises === promises,
  () => fs.readFile('a', 'utf8', 5),
  () => fs.stat(5, () => {}),
);

let fd;
let handle;
const storage = new AsyncLocalStorage();
showLater(
  () => called(fs.writeFile, 'a', 'hello'),
  () => called(fs.readFile, 'a'),
  () => called(fs.readFile, 'a', 'utf8'),
  () => called(fs.readFile, 'none'),
  () => called(fs.readFile, 'a', { signal: AbortSignal.abort() }),
  () => called(fs.mkdir, 'd'),
  () => called(fs.readdir, '.'),
  () => called(fs.exists, 'a'),
  async () => void ([, fd] = await called(fs.open, 'a', 'r+')),
  () => called(fs.read, fd, Buffer.alloc(3), 0, 3, 1),
  () => called(fs.read, fd, { buffer: Buffer.alloc(2) }),
  async () => (await called(fs.read, fd)).slice(0, 2),
  () => called(fs.write, fd, 'é'),
  () => promisify(fs.read)(fd, Buffer.alloc(2), 0, 2, 5),
  () => promisify(fs.exists)('none'),
  () => called(fs.close, fd),
  () => new Promise((resolve) => storage.run('kept', () => fs.stat('a', () => resolve(storage.getStore())))),

  () => promises.readFile(5.5).catch((error) => error instanceof Error),
  () => promises.rename('none', 'other'),
  () => promises.writeFile('b', ['a', Buffer.from('b')]),
  () => promises.appendFile('b', Readable.from(['c', 'd'])),
  async () => void (handle = await promises.open('b', 'r+')),
  () => handle.read(Buffer.alloc(2), 0, 2, 1),
  () => handle.write('X', 0),
  () => handle.writev([Buffer.from('Y')], 1),
  () => handle.readFile('utf8'),
  () => promises.writeFile(handle, '!'),
  async () => [await handle.truncate(6), await handle.sync(), (await handle.stat()).size],
  async () => [await Promise.all([handle.read(Buffer.alloc(1), 0, 1, 0), handle.close()]), handle.fd],
  () => handle.stat(),
  () => handle.close(),
  async () => {
    const names = [];
    const dir = await promises.opendir('.');
    for await (const entry of dir) names.push(entry.name);
    return [names.sort(), await dir.read().catch((error) => error.code)];
  },
  () => promises.opendir('none'),
  async () => {
    const watcher = fs.watch('d');
    fs.mkdirSync('d/new');
    const event = await once(watcher, 'change');
    watcher.close();
    return [event, await once(watcher, 'close')];
  },
  async () => fs.watch('none'),
);

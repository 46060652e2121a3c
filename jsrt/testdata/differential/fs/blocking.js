const fs = require('fs');
const { pathToFileURL } = require('url');
const { enterScratchDirectory, openDescriptors, show, showCodes } = require('../outcome.js');

enterScratchDirectory();
const before = openDescriptors();
const text = (path) => fs.readFileSync(path, 'utf8');
const permissions = (path) => (fs.statSync(path).mode & 0o777).toString(8);
const tree = (path) => fs.readdirSync(path, { recursive: true }).sort();

show(
  () => [fs.writeFileSync('a', 'é1'), fs.appendFileSync('a', Uint16Array.of(0x3332)), fs.readFileSync('a'), text('a')],
  () => [fs.writeFileSync('b c', '6869', { encoding: 'hex', mode: 0o600 }), text('b c'), permissions('b c')],
  () => [text(Buffer.from('a')), text(pathToFileURL('b c')), fs.readFileSync('a', { encoding: 'base64' })],
  () => [text('/proc/self/status').length > 0, text('/dev/null')],
  () => ['a', 'none', 5, 'a\0'].map(fs.existsSync),
  () => [fs.mkdirSync('d'), fs.mkdirSync('d/e/f', { recursive: true }), fs.mkdirSync('d/e', { recursive: true })],
  () => [fs.symlinkSync('../a', 'd/link'), fs.readlinkSync('d/link'), fs.realpathSync('d/link') === `${process.cwd()}/a`],
  () => [fs.readdirSync('.'), fs.readdirSync('d', 'buffer'), tree('d')],
  () => fs.readdirSync('d', { withFileTypes: true }).map((e) => [e, e.isDirectory(), e.isSymbolicLink(), e.isFile()]),
  () => [fs.statSync('d/link').isFile(), fs.lstatSync('d/link').isSymbolicLink(), fs.statSync('d') instanceof fs.Stats],
  () => [Object.keys(fs.statSync('a')), fs.statSync('none', { throwIfNoEntry: false })],
  () => [fs.utimesSync('a', 1.5, new Date(2000250)), fs.statSync('a').atimeMs, fs.statSync('a').mtime],
  () => ['size', 'mtimeMs', 'mtimeNs', 'mtime'].map((name) => fs.statSync('a', { bigint: true })[name]),
  () => [fs.chmodSync('a', '640'), fs.copyFileSync('a', 'copy'), text('copy'), permissions('copy')],
  () => [fs.copyFileSync('a', 'a'), text('a')],
  () => [fs.renameSync('copy', 'moved'), fs.linkSync('moved', 'hard'), fs.statSync('hard').nlink],
  () => [fs.truncateSync('hard', 2), text('moved'), fs.unlinkSync('hard'), fs.accessSync('moved', fs.constants.R_OK)],
  () => [fs.cpSync('d', 'x/y', { recursive: true }), tree('x'), text('x/y/link')],
  () => [fs.cpSync('b c', 'moved', { force: false }), text('moved'), fs.cpSync('b c', 'moved'), text('moved')],
  () => [fs.rmSync('x', { recursive: true }), fs.rmSync('x', { force: true }), fs.existsSync('x'), text('a')],
  () => [/^t-\w{6}$/.test(fs.mkdtempSync('t-')), fs.statfsSync('.').bsize > 0],
);

const fd = fs.openSync('f', 'w+');
const space = Buffer.alloc(4);
show(
  () => [fs.writeSync(fd, 'abcdef'), fs.writeSync(fd, Buffer.from('XYZ'), 1, 1, 0), fs.writeSync(fd, '21', 5, 'hex')],
  () => [fs.writeSync(fd, Buffer.from('123'), { offset: 2 }), fs.writevSync(fd, [Buffer.of(65), Buffer.of(66)]), text('f')],
  () => [fs.readSync(fd, space), fs.readSync(fd, space, 1, 2, 0), fs.readSync(fd, space, { length: 1, position: 4n }), space],
  () => [fs.readvSync(fd, [space.subarray(3), space.subarray(0, 3)], 6), space],
  () => [fs.ftruncateSync(fd, 3), fs.fsyncSync(fd), fs.fchmodSync(fd, 0o600), fs.futimesSync(fd, 1, 2), fs.fstatSync(fd).size],
  () => fs.readSync(fd, space, 0, 5, 0),
  () => fs.writeSync(fd, space, 5),
  () => fs.writeSync(fd, 5),
  () => fs.closeSync(fd),
);

fs.symlinkSync('cycle', 'cycle');
show(
  ...['readFile', 'stat', 'lstat', 'readdir', 'unlink', 'rmdir', 'access', 'readlink', 'open', 'truncate'].map(
    (name) => () => fs[`${name}Sync`]('none'),
  ),
  ...['rename', 'link', 'copyFile'].map((name) => () => fs[`${name}Sync`]('none', 'other')),
  () => fs.readFileSync('d'),
  () => fs.readFileSync('cycle'),
  () => fs.readFileSync('n'.repeat(300)),
  () => fs.writeFileSync('a', '', { flag: 'wx' }),
  () => fs.writeFileSync('/dev/full', 'a'),
  () => fs.copyFileSync('a', 'f', fs.constants.COPYFILE_EXCL),
  () => fs.mkdirSync('d'),
  () => fs.mkdirSync('a', { recursive: true }),
  () => fs.mkdirSync('a/b/c', { recursive: true }),
  () => fs.rmdirSync('d'),
  () => fs.rmSync('none'),
  () => fs.readdirSync('a'),
  () => fs.fstatSync(9999),
  () => fs.closeSync(9999),
  () => fs.closeSync('1'),
  () => fs.readFileSync({}),
  () => fs.readFileSync('a\0'),
  () => fs.readFileSync('a', 'nope'),
  () => fs.readFileSync('a', 5),
  () => fs.writeFileSync('a', 5),
  () => fs.openSync('a', 'nope'),
  () => fs.chmodSync('a', 'rw'),
  () => [fs.truncateSync('f', 2 ** 31), fs.readFileSync('f')],
);
try {
  fs.rmSync('d');
} catch ({ code }) {
  console.log(code);
}
showCodes(
  () => fs.realpathSync('none'),
  () => fs.realpathSync('cycle'),
  () => fs.cpSync('d', 'z'),
  () => fs.cpSync('a', 'a'),
  () => fs.cpSync('d', 'd/e/inside', { recursive: true }),
  () => fs.cpSync('a', 'd'),
  () => fs.cpSync('none', 'z'),
);
console.log('descriptors left open', openDescriptors() - before);

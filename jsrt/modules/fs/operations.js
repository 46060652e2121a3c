'use strict';
// Each file operation, as a function from its arguments to a plan; see internal/work.js.

const { invalidArgType, invalidArgValue, outOfRange, unsupported } = require('../internal/errors.js');
const { validateArray, validateBoolean, validateObject } = require('../internal/validate.js');
const {
  toDescriptor,
  toFile,
  toFlags,
  toInteger,
  toMode,
  toOptions,
  toPath,
  toPosition,
  toSeconds,
  toView,
} = require('./arguments.js');
const { BigIntStats, Stats, toDirents } = require('./stats.js');

const native = binding('fs');

/** @typedef {import('../internal/work.js').Plan} Plan */
/** @typedef {import('../internal/work.js').Operation} Operation */

/** @type {(run: Function, ...args: unknown[]) => Plan} */
const plan = (run, ...args) => ({ run, args });

/** @param {any} uid @param {any} gid */
const owner = (uid, gid) => [toInteger(uid, 'uid', -1, 2 ** 32 - 1), toInteger(gid, 'gid', -1, 2 ** 32 - 1)];

/** @param {unknown} atime @param {unknown} mtime */
const times = (atime, mtime) => [toSeconds(atime, 'atime'), toSeconds(mtime, 'mtime')];

/** @param {unknown} options */
const nameEncoding = (options) => toOptions(options).encoding || 'utf8';

/** @param {any} options @param {string} name */
function flag(options, name, absent = false) {
  const value = options[name] ?? absent;
  validateBoolean(value, `options.${name}`);
  return value;
}

/** @param {unknown} data @param {string} name @param {any} encoding */
function toContent(data, name, encoding) {
  if (typeof data !== 'string') return toView(data, name, ['string', 'Buffer', 'TypedArray', 'DataView']);
  return !encoding || encoding === 'utf8' ? data : Buffer.from(data, encoding);
}

/** @param {unknown} views */
function toByteViews(views) {
  validateArray(views, 'buffers');
  return /** @type {unknown[]} */ (views).map((view) => {
    if (!ArrayBuffer.isView(view)) throw invalidArgType('buffers', 'ArrayBufferView[]', views);
    return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
  });
}

/**
 * The start and end of the part of a view that read and write are to use.
 * @param {ArrayBufferView} view @param {any} offset @param {any} length
 */
function extent(view, offset, length) {
  const start = toInteger(offset ?? 0, 'offset', 0);
  const room = view.byteLength - start;
  if (room < 0) throw outOfRange('offset', `<= ${view.byteLength}`, offset);
  if (length < 0) throw outOfRange('length', '>= 0', length);
  if (length > room) throw outOfRange('length', `<= ${room}`, length);
  return [start, start + (length ?? room)];
}

/** @param {unknown} file @param {string} call @param {any} options */
function stat(file, call, options) {
  const bigint = Boolean(options?.bigint);
  const { prototype } = bigint ? BigIntStats : Stats;
  return { run: native.stat, args: [file, call, prototype, bigint, options?.throwIfNoEntry === false] };
}

/** @param {string} defaultFlag @returns {Operation} */
function wholeWrite(defaultFlag) {
  return (file, data, options) => {
    options = toOptions(options);
    const content = toContent(data, 'data', options.encoding);
    const flags = toFlags(options.flag ?? defaultFlag);
    const args = [toFile(file), flags, toMode(options.mode ?? 0o666), content, flag(options, 'flush')];
    return { run: native.writeFile, args, signal: options.signal };
  };
}

/** @type {Record<string, Operation>} */
const pathOperations = {
  access: (path, mode) => plan(native.access, toPath(path), toInteger(mode ?? 0, 'mode', 0, 7)),
  appendFile: wholeWrite('a'),
  chmod: (path, mode) => plan(native.chmod, toPath(path), toMode(mode)),
  chown: (path, uid, gid) => plan(native.chown, toPath(path), ...owner(uid, gid)),
  copyFile: (from, to, mode) =>
    plan(native.copyFile, toPath(from, 'src'), toPath(to, 'dest'), toInteger(mode ?? 0, 'mode', 0, 7)),
  lchown: (path, uid, gid) => plan(native.lchown, toPath(path), ...owner(uid, gid)),
  link: (from, to) => plan(native.link, toPath(from, 'existingPath'), toPath(to, 'newPath')),
  lstat: (path, options) => stat(toPath(path), 'lstat', options),
  lutimes: (path, atime, mtime) => plan(native.utimes, toPath(path), ...times(atime, mtime), false),
  mkdtemp: (prefix, options) => plan(native.mkdtemp, toPath(prefix, 'prefix'), nameEncoding(options)),
  open: (path, flags, mode) => plan(native.open, toPath(path), toFlags(flags ?? 'r'), toMode(mode ?? 0o666)),
  readlink: (path, options) => plan(native.readlink, toPath(path), nameEncoding(options)),
  realpath: (path, options) => plan(native.realpath, toPath(path), nameEncoding(options)),
  rename: (from, to) => plan(native.rename, toPath(from, 'oldPath'), toPath(to, 'newPath')),
  rmdir: (path, options) => plan(options?.recursive ? native.rm : native.rmdir, toPath(path), true),
  stat: (path, options) => stat(toPath(path), 'stat', options),
  statfs: (path, options) => plan(native.statfs, toPath(path), options?.bigint),
  symlink: (target, path) => plan(native.symlink, toPath(target, 'target'), toPath(path)),
  truncate: (path, size) => plan(native.truncate, toPath(path), Math.max(toInteger(size ?? 0, 'len'), 0)),
  unlink: (path) => plan(native.unlink, toPath(path)),
  utimes: (path, atime, mtime) => plan(native.utimes, toPath(path), ...times(atime, mtime), true),
  writeFile: wholeWrite('w'),

  cp(from, to, options = {}) {
    validateObject(options, 'options');
    if (options.filter) throw unsupported('The filter option of fs.cp');
    const flags = ['recursive', 'force', 'errorOnExist', 'dereference', 'preserveTimestamps', 'verbatimSymlinks'].map(
      (name) => flag(options, name, name === 'force'),
    );
    return plan(native.cp, toPath(from, 'src'), toPath(to, 'dest'), ...flags, options.mode);
  },

  mkdir(path, options) {
    if (typeof options !== 'object' || options === null) options = { mode: options };
    return plan(native.mkdir, toPath(path), toMode(options.mode ?? 0o777), flag(options, 'recursive'));
  },

  opendir(path, options) {
    const args = [toPath(path), nameEncoding(options), options?.recursive, true, 'opendir'];
    return { run: native.readdir, args, finish: (fields) => new (require('./dir.js').Dir)(path, toDirents(fields)) };
  },

  readdir(path, options) {
    const args = [toPath(path), nameEncoding(options), options?.recursive, options?.withFileTypes, 'scandir'];
    return { run: native.readdir, args, finish: options?.withFileTypes ? toDirents : undefined };
  },

  readFile(file, options) {
    const { encoding, flag, signal } = toOptions(options);
    return { run: native.readFile, args: [toFile(file), toFlags(flag ?? 'r'), 0o666, encoding || 'buffer'], signal };
  },

  rm(path, options = {}) {
    validateObject(options, 'options');
    return plan(native.rm, toPath(path), flag(options, 'recursive'), flag(options, 'force'));
  },
};

/** @type {Record<string, Operation>} */
const descriptorOperations = {
  close: (fd) => plan(native.close, toDescriptor(fd)),
  fchmod: (fd, mode) => plan(native.fchmod, toDescriptor(fd), toMode(mode)),
  fchown: (fd, uid, gid) => plan(native.fchown, toDescriptor(fd), ...owner(uid, gid)),
  fdatasync: (fd) => plan(native.fdatasync, toDescriptor(fd)),
  fstat: (fd, options) => stat(toDescriptor(fd), 'fstat', options),
  fsync: (fd) => plan(native.fsync, toDescriptor(fd)),
  ftruncate: (fd, size) => plan(native.ftruncate, toDescriptor(fd), Math.max(toInteger(size ?? 0, 'len'), 0)),
  futimes: (fd, atime, mtime) => plan(native.futimes, toDescriptor(fd), ...times(atime, mtime)),

  read(fd, buffer, offset, length, position) {
    if (offset === undefined && typeof (buffer ?? {}) === 'object' && !ArrayBuffer.isView(buffer)) {
      [buffer, offset] = [buffer?.buffer ?? Buffer.alloc(16384), buffer];
    }
    if (typeof offset === 'object' && offset !== null) ({ offset, length, position } = offset);
    const view = toView(buffer, 'buffer');
    if (view.byteLength === 0 && length > 0) throw invalidArgValue('buffer', view, 'is empty and cannot be written');
    const args = [toDescriptor(fd), toPosition(position), view, ...extent(view, offset, length)];
    return { run: native.read, args, transfer: ['bytesRead', buffer] };
  },

  readv(fd, buffers, position) {
    const views = toByteViews(buffers);
    const space = Buffer.concat(views);
    /** @param {number} count */
    function scatter(count) {
      views.reduce((start, view) => start + space.copy(view, 0, start, count), 0);
      return count;
    }
    const args = [toDescriptor(fd), toPosition(position), space, 0, space.length];
    return { run: native.read, args, finish: scatter, transfer: ['bytesRead', buffers] };
  },

  write(fd, data, offset, length, position) {
    let content;
    let bounds = [0, Number.MAX_SAFE_INTEGER];
    if (typeof data === 'string') {
      // The arguments are then (fd, string, position, encoding).
      [content, position] = [toContent(data, 'buffer', length), offset];
    } else {
      if (typeof offset === 'object' && offset !== null) ({ offset, length, position } = offset);
      content = toView(data, 'buffer', ['string', 'Buffer', 'TypedArray', 'DataView']);
      bounds = extent(content, offset, length);
    }
    const args = [toDescriptor(fd), typeof position === 'number' ? position : -1, content, ...bounds];
    return { run: native.write, args, transfer: ['bytesWritten', data] };
  },

  writev(fd, buffers, position) {
    const joined = Buffer.concat(toByteViews(buffers));
    return { ...descriptorOperations.write(fd, joined, 0, undefined, position), transfer: ['bytesWritten', buffers] };
  },
};

module.exports = { descriptorOperations, pathOperations };

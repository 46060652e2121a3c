'use strict';

const { constants } = binding('fs');

const MODE = Symbol('type');

/** Go sets the fields. */
class Stats {}
class BigIntStats extends Stats {}

for (const name of ['atime', 'mtime', 'ctime', 'birthtime']) {
  /** @this {object} @param {unknown} value */
  const set = function (value) {
    Object.defineProperty(this, name, { value, writable: true, enumerable: true, configurable: true });
  };
  // Most callers read none of the four dates, so each is made on first use.
  Object.defineProperty(Stats.prototype, name, {
    enumerable: true,
    configurable: true,
    set,
    get() {
      return (this[name] = new Date(Math.round(Number(this[`${name}Ms`]))));
    },
  });
}

class Dirent {
  /** @param {string | Buffer} name @param {string} parentPath @param {number} mode */
  constructor(name, parentPath, mode) {
    this.name = name;
    this.parentPath = parentPath;
    /** @type {any} */ (this)[MODE] = mode;
  }
}

for (const [method, type] of Object.entries({
  isFile: constants.S_IFREG,
  isDirectory: constants.S_IFDIR,
  isSymbolicLink: constants.S_IFLNK,
  isBlockDevice: constants.S_IFBLK,
  isCharacterDevice: constants.S_IFCHR,
  isFIFO: constants.S_IFIFO,
  isSocket: constants.S_IFSOCK,
})) {
  /** @this {any} */
  const value = function () {
    return ((this[MODE] ?? Number(this.mode)) & constants.S_IFMT) === type;
  };
  for (const { prototype } of [Stats, Dirent]) {
    Object.defineProperty(prototype, method, { value, writable: true, configurable: true });
  }
}

/** @param {any[]} fields The name, parent and type of each entry in turn. */
function toDirents(fields) {
  const entries = [];
  for (let i = 0; i < fields.length; i += 3) entries.push(new Dirent(fields[i], fields[i + 1], fields[i + 2]));
  return entries;
}

module.exports = { BigIntStats, Dirent, Stats, toDirents };

'use strict';

const EventEmitter = require('../events/index.js');
const { unsupported } = require('../internal/errors.js');
const { toOptions, toPath } = require('./arguments.js');

class FSWatcher extends EventEmitter {
  /** @type {Record<'close' | 'ref' | 'unref', () => void> | null} */
  #handle;

  /** @param {string | Uint8Array} path @param {string} encoding */
  constructor(path, encoding) {
    super();
    this.#handle = binding('fs').watch(path, encoding, this.emit.bind(this, 'change'));
  }

  close() {
    if (!this.#handle) return;
    this.#handle.close();
    this.#handle = null;
    process.nextTick(() => this.emit('close'));
  }

  ref() {
    this.#handle?.ref();
    return this;
  }

  unref() {
    this.#handle?.unref();
    return this;
  }
}

/** @param {unknown} path @param {any} [options] @param {(...args: any[]) => void} [listener] */
function watch(path, options, listener) {
  if (typeof options === 'function') [options, listener] = [undefined, options];
  const { encoding, persistent = true, recursive, signal } = toOptions(options);
  if (recursive) throw unsupported('The recursive option of fs.watch');
  const watcher = new FSWatcher(toPath(path, 'filename'), encoding || 'utf8');
  if (listener) watcher.on('change', listener);
  if (!persistent) watcher.unref();
  const close = () => watcher.close();
  if (signal?.aborted) process.nextTick(close);
  signal?.addEventListener('abort', close);
  return watcher.once('close', () => signal?.removeEventListener('abort', close));
}

module.exports = { watch };

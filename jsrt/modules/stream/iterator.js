'use strict';
// Async iteration over a readable stream.

const { AsyncIteratorPrototype } = require('../internal/iterate.js');
const { validateObject } = require('../internal/validate.js');
const { finished } = require('./finished.js');
const { Readable } = require('./readable.js');
const { tearDown } = require('./status.js');

/** @type {(source: any, options?: any) => any} */
function iterate(source, options) {
  if (options !== undefined) validateObject(options, 'options');
  const stream = typeof source.read === 'function' ? source : Readable.wrap(source, { objectMode: true });
  /** How the stream ended: undefined while it has not, null if well. @type {unknown} */
  let outcome;
  /** @type {(() => void) | undefined} */
  let stopWatching;
  let over = false;
  /** Resolves on the stream's next news, for all the calls of next() that wait. @type {Promise<void> | null} */
  let news = null;
  let resolveNews = () => {};

  function wake() {
    news = null;
    resolveNews();
  }
  function watch() {
    stream.on('readable', wake);
    return finished(stream, { writable: false }, (/** @type {unknown} */ error) => {
      outcome = error || null;
      wake();
    });
  }
  function leave() {
    const active = stopWatching && !over;
    over = true;
    if (!active) return;
    const destroys = outcome || options?.destroyOnReturn !== false;
    // A Duplex whose reading has ended well may still be written to.
    const halfOpen = outcome === null && stream.allowHalfOpen && stream.writable;
    if (destroys && !halfOpen && (outcome === undefined || stream._readableState.autoDestroy)) {
      tearDown(stream);
    } else {
      stream.removeListener('readable', wake);
      stopWatching?.();
    }
    wake();
  }

  return Object.assign(Object.create(AsyncIteratorPrototype), {
    stream,
    async next() {
      if (news) await news;
      while (!over) {
        stopWatching ??= watch();
        const value = stream.destroyed ? null : stream.read();
        if (value !== null) return { value, done: false };
        if (outcome === undefined) {
          await (news ??= new Promise((resolve) => (resolveNews = resolve)));
        } else {
          leave();
          if (outcome) throw outcome;
        }
      }
      return { value: undefined, done: true };
    },
    async return(/** @type {unknown} */ value) {
      while (news) await news; // Calls are answered in order, as a generator's are.
      leave();
      return { value, done: true };
    },
    async throw(/** @type {unknown} */ error) {
      while (news) await news;
      outcome = error;
      leave();
      throw error;
    },
  });
}

module.exports = { iterate };

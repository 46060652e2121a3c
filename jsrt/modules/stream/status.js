'use strict';
// Questions about any stream: ours, a package's copy of Node's, or an emitter that acts like one.
// An answer of null means that the stream does not say.

/** @typedef {(stream: any) => boolean} Test */
/** @typedef {(stream: any) => boolean | null} Question */

/** @type {Test} */
const hasReadableSide = (stream) =>
  typeof stream?.pipe === 'function' &&
  typeof stream.on === 'function' &&
  (!stream._writableState || (Boolean(stream._readableState) && stream._readableState.readable !== false));

/** @type {Test} */
const hasWritableSide = (stream) =>
  typeof stream?.write === 'function' &&
  typeof stream.on === 'function' &&
  (!stream._readableState || stream._writableState?.writable !== false);

/** @type {Test} */
const isStream = (stream) =>
  Boolean(stream?._readableState || stream?._writableState) ||
  (typeof stream?.on === 'function' && (typeof stream.write === 'function' || typeof stream.pipe === 'function'));

/** @type {Test} */
const isClientRequest = (stream) => Boolean(stream?.setHeader) && typeof stream.abort === 'function';

/** @type {Question} */
function isDestroyed(stream) {
  if (!isStream(stream)) return null;
  return Boolean(stream.destroyed || (stream._writableState ?? stream._readableState)?.destroyed);
}

/**
 * @param {any} stream
 * @param {boolean} [orNearly] Also count a stream that lacks only the event.
 * @returns {boolean | null}
 */
function hasEnded(stream, orNearly) {
  const state = stream?._readableState;
  if (!hasReadableSide(stream)) return null;
  if (state?.errored) return false;
  if (typeof state?.endEmitted !== 'boolean') return null;
  return state.endEmitted || Boolean(orNearly && state.ended && state.length === 0);
}

/** @type {typeof hasEnded} */
function hasFinished(stream, orNearly) {
  const state = stream?._writableState;
  if (!hasWritableSide(stream)) return null;
  if (stream.writableFinished === true) return true;
  if (state?.errored) return false;
  if (typeof state?.finished !== 'boolean') return null;
  return state.finished || Boolean(orNearly && state.ended && state.length === 0);
}

/** @type {Question} */
function isReadable(stream) {
  if (typeof stream?.readable !== 'boolean') return null;
  return !isDestroyed(stream) && hasReadableSide(stream) && stream.readable && !hasEnded(stream);
}

/** @type {Question} */
function isWritable(stream) {
  if (typeof stream?.writable !== 'boolean') return null;
  return !isDestroyed(stream) && hasWritableSide(stream) && stream.writable && !stream.writableEnded;
}

/** @type {(stream: any) => unknown} */
const errorOf = (stream) => stream?._writableState?.errored || stream?._readableState?.errored || null;

/** @type {Test} */
const isErrored = (stream) => Boolean((stream?._readableState ?? stream?._writableState)?.errorEmitted);

/** @type {Test} */
const isDisturbed = (stream) => Boolean(stream?.readableDidRead || stream?.readableAborted);

/**
 * Destroys any kind of stream. One cut short without an error gets an AbortError.
 * @type {(stream: any, error?: unknown) => void}
 */
function tearDown(stream, error) {
  if (!stream || isDestroyed(stream)) return;
  if (!error && (isReadable(stream) || isWritable(stream))) error = require('../internal/errors.js').abortError();
  if (isClientRequest(stream)) {
    stream.abort();
  } else if (isClientRequest(stream.req)) {
    stream.req.abort();
  } else if (typeof stream.destroy === 'function') {
    // A server's request gives up its socket first, so that a response can still be sent.
    if (typeof stream._consuming === 'boolean' && typeof stream._dumped === 'boolean') stream.socket = null;
    stream.destroy(error);
  } else if (typeof stream.close === 'function') {
    stream.close();
  } else {
    process.nextTick(() => {
      if (error) stream.emit('error', error);
      process.nextTick(() => stream.emit('close'));
    });
  }
}

module.exports = {
  errorOf,
  hasEnded,
  hasFinished,
  hasReadableSide,
  hasWritableSide,
  isClientRequest,
  isDestroyed,
  isDisturbed,
  isErrored,
  isReadable,
  isStream,
  isWritable,
  tearDown,
};

'use strict';
// How data moves through a readable side: from push() into the buffer, and from there to listeners.

const { asBuffer, badChunk, errors, fault } = require('./base.js');
const { fail } = require('./lifecycle.js');
const { available, store, take } = require('./readstate.js');

const nameSpan = binding('trace').name;
const MAX_READ = 2 ** 30;

/** @typedef {(stream: any, state: any) => void} Step */

/** @type {(state: any) => boolean} */
const wantsMore = (state) => !state.ended && (state.length < state.highWaterMark || state.length === 0);

/**
 * What push() and unshift() do.
 * @type {(stream: any, chunk: any, encoding: any, atFront: boolean) => boolean}
 */
function accept(stream, chunk, encoding, atFront) {
  const state = stream._readableState;
  if (chunk === null) {
    state.reading = false;
    acceptEnd(stream, state);
    return false;
  }
  let isText = false;
  if (!state.objectMode) {
    if (typeof chunk === 'string') {
      encoding ||= state.defaultEncoding;
      isText = state.encoding === encoding || (atFront && state.encoding !== null);
      if (state.encoding !== encoding) chunk = Buffer.from(chunk, encoding);
      if (isText && typeof chunk !== 'string') chunk = chunk.toString(state.encoding);
    } else if (chunk !== undefined) {
      const bytes = asBuffer(chunk);
      if (bytes === undefined) return refuse(stream, badChunk(chunk));
      chunk = bytes;
    }
    if (chunk === undefined || chunk.length === 0) {
      if (!atFront) {
        state.reading = false;
        readAheadSoon(stream, state);
      }
      return wantsMore(state);
    }
  }
  if (atFront && state.endEmitted) return refuse(stream, fault('ERR_STREAM_UNSHIFT_AFTER_END_EVENT'));
  if (!atFront && state.ended) return refuse(stream, fault('ERR_STREAM_PUSH_AFTER_EOF'));
  if (state.destroyed || state.errored) return false;

  if (!atFront) state.reading = false;
  const decodes = state.decoder !== null && !atFront && !isText && !(state.objectMode && encoding);
  if (decodes) chunk = state.decoder.write(chunk);
  if (state.objectMode || chunk.length > 0) deliver(stream, state, chunk, atFront);
  readAheadSoon(stream, state);
  return wantsMore(state);
}

/** @type {(stream: any, error: Error) => false} */
function refuse(stream, error) {
  fail(stream, error);
  return false;
}

/** @type {(stream: any, state: any, chunk: unknown, atFront: boolean) => void} */
function deliver(stream, state, chunk, atFront) {
  if (state.flowing && state.length === 0 && !state.sync && stream._events.data !== undefined) {
    emitData(stream, state, chunk);
    return;
  }
  store(state, chunk, atFront);
  if (state.needReadable) announceSoon(stream, state);
}

/** @type {(stream: any, state: any, chunk: unknown) => void} */
function emitData(stream, state, chunk) {
  state.congested?.clear();
  state.dataEmitted = true;
  stream.emit('data', chunk);
}

/** @type {Step} */
function acceptEnd(stream, state) {
  if (state.ended) return;
  const rest = state.decoder?.end();
  if (rest) store(state, rest, false);
  state.ended = true;
  if (state.sync) {
    announceSoon(stream, state);
  } else {
    state.needReadable = false;
    state.emittedReadable = true;
    announce(stream, state);
  }
}

/**
 * Emits 'readable' on the next tick, unless that is already arranged.
 * @type {Step}
 */
function announceSoon(stream, state) {
  state.needReadable = false;
  if (state.emittedReadable) return;
  state.emittedReadable = true;
  process.nextTick(announce, stream, state);
}

/** @type {Step} */
function announce(stream, state) {
  if (!state.destroyed && !state.errored && (state.length > 0 || state.ended)) {
    stream.emit('readable');
    state.emittedReadable = false;
  }
  if (!state.flowing && !state.ended && state.length <= state.highWaterMark) state.needReadable = true;
  drain(stream, state);
}

/** @type {Step} */
function drain(stream, state) {
  while (state.flowing && stream.read() !== null);
}

/** @type {Step} */
function readAheadSoon(stream, state) {
  if (state.readingMore || state.reading || !state.constructed) return;
  state.readingMore = true;
  process.nextTick(readAhead, stream, state);
}

/**
 * Fills the buffer to its mark, for as long as the source answers at once.
 * @type {Step}
 */
function readAhead(stream, state) {
  let before = -1;
  while (state.length !== before && !state.ended && !state.reading) {
    if (state.length >= state.highWaterMark && !(state.flowing && state.length === 0)) break;
    before = state.length;
    stream.read(0);
  }
  state.readingMore = false;
}

/** @type {Step} */
function askSource(stream, state) {
  state.reading = true;
  state.sync = true;
  if (state.length === 0) state.needReadable = true;
  try {
    nameSpan(stream._read);
    stream._read(state.highWaterMark);
  } catch (error) {
    fail(stream, error);
  }
  state.sync = false;
}

/** @type {(this: any, size?: any) => any} */
function read(size) {
  const state = this._readableState;
  const wanted = size === undefined ? NaN : size === 0 ? 0 : Number.parseInt(size, 10);
  if (wanted > state.highWaterMark) {
    if (wanted > MAX_READ) throw errors().outOfRange('size', '<= 1GiB', wanted);
    state.highWaterMark = 2 ** (32 - Math.clz32(wanted - 1));
  }
  if (wanted !== 0) {
    state.emittedReadable = false;
  } else if (state.needReadable && !wantsMore(state)) {
    if (state.length === 0) endSoon(this, state);
    else announceSoon(this, state);
    return null;
  }

  let count = available(state, wanted);
  if (state.ended) {
    if (count === 0) {
      if (state.length === 0) endSoon(this, state);
      return null;
    }
  } else if (!state.reading && !state.destroyed && !state.errored && state.constructed) {
    if (state.needReadable || state.length === 0 || state.length - count < state.highWaterMark) {
      askSource(this, state);
      if (!state.reading) count = available(state, wanted);
    }
  }

  const chunk = count > 0 ? take(state, count) : null;
  if (chunk === null && state.length <= state.highWaterMark) state.needReadable = true;
  if (state.length === 0) {
    if (!state.ended) state.needReadable = true;
    else if (wanted !== (chunk === null ? 0 : count)) endSoon(this, state);
  }
  if (chunk !== null && !state.errorEmitted && !state.closeEmitted) emitData(this, state, chunk);
  return chunk;
}

/** @type {Step} */
function endSoon(stream, state) {
  if (!state.endEmitted) process.nextTick(emitEnd, stream, state);
}

/** @type {Step} */
function emitEnd(stream, state) {
  // An unshift since the end was reached puts it off.
  if (state.endEmitted || state.length > 0 || state.errored || state.closeEmitted) return;
  state.endEmitted = true;
  stream.emit('end');
  const other = stream._writableState;
  if (stream.allowHalfOpen === false && stream.writable) process.nextTick(endWritableSide, stream);
  else if (state.autoDestroy && (!other || (other.autoDestroy && (other.finished || other.writable === false)))) {
    stream.destroy();
  }
}

/** @param {any} stream */
function endWritableSide(stream) {
  if (stream.writable && !stream.writableEnded && !stream.destroyed) stream.end();
}

/** @type {Step} */
function startFlowing(stream, state) {
  if (!state.reading) stream.read(0);
  state.resumeScheduled = false;
  stream.emit('resume');
  drain(stream, state);
  if (state.flowing && !state.reading) stream.read(0);
}

module.exports = { accept, announceSoon, read, readAheadSoon, startFlowing };

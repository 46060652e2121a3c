'use strict';
// The state of a stream's readable side, and the buffer in it. Packages read it as `_readableState`,
// so its fields have the names that they expect.

const { SIDE_DEFAULTS, configureSide, defineAccessors, getDefaultHighWaterMark } = require('./base.js');

/** How many spent slots the buffer tolerates at its front before the rest are moved down. */
const SLACK = 1024;

/**
 * @this {any}
 * @param {any} options
 * @param {unknown} _stream
 * @param {boolean} [isDuplex]
 */
function ReadableState(options, _stream, isDuplex) {
  /** @type {any[]} */
  this.buffer = [];
  /** @type {any[]} */
  this.pipes = [];
  if (!options) {
    this.highWaterMark = getDefaultHighWaterMark(false);
    return;
  }
  if (isDuplex) configureSide(this, options, 'readableObjectMode', 'readableHighWaterMark');
  else configureSide(this, options);
  if (options.encoding) decodeAs(this, options.encoding);
}

Object.assign(ReadableState.prototype, SIDE_DEFAULTS, {
  bufferIndex: 0,
  flowing: null,
  /** Whether pause() or resume() was called last; null if neither was. */
  paused: null,
  ended: false,
  endEmitted: false,
  reading: false,
  readingMore: false,
  needReadable: false,
  emittedReadable: false,
  readableListening: false,
  resumeScheduled: false,
  dataEmitted: false,
  /** The destinations whose 'drain' is awaited, as a Set. */
  congested: null,
  decoder: null,
  encoding: null,
});
defineAccessors(ReadableState.prototype, {
  pipesCount() {
    return this.pipes.length;
  },
  awaitDrainWriters() {
    return this.pipes.length > 1 ? this.congested : ([...(this.congested ?? [])][0] ?? null);
  },
});

/**
 * Decodes what is buffered and all that follows.
 * @type {(state: any, encoding: string) => void}
 */
function decodeAs(state, encoding) {
  const { StringDecoder } = require('../string_decoder/index.js');
  const decoder = new StringDecoder(encoding);
  state.decoder = decoder;
  state.encoding = decoder.encoding;
  let text = '';
  for (const chunk of state.buffer.slice(state.bufferIndex)) text += decoder.write(chunk);
  state.buffer = text === '' ? [] : [text];
  state.bufferIndex = 0;
  state.length = text.length;
}

/** @type {(state: any, chunk: any, atFront: boolean) => void} */
function store(state, chunk, atFront) {
  state.length += state.objectMode ? 1 : chunk.length;
  if (!atFront) state.buffer.push(chunk);
  else if (state.bufferIndex > 0) state.buffer[--state.bufferIndex] = chunk;
  else state.buffer.unshift(chunk);
}

/**
 * How much a read of the wanted size gets now. NaN asks for whatever is convenient.
 * @type {(state: any, wanted: number) => number}
 */
function available(state, wanted) {
  if (wanted <= 0 || (state.length === 0 && state.ended)) return 0;
  if (state.objectMode) return 1;
  if (wanted !== wanted) {
    return state.flowing && state.length > 0 ? state.buffer[state.bufferIndex].length : state.length;
  }
  if (wanted <= state.length) return wanted;
  return state.ended ? state.length : 0;
}

/** @type {(state: any) => any} */
function takeChunk(state) {
  const { buffer } = state;
  const chunk = buffer[state.bufferIndex];
  buffer[state.bufferIndex++] = null;
  if (state.bufferIndex === buffer.length || (state.bufferIndex > SLACK && state.bufferIndex * 2 > buffer.length)) {
    state.buffer = state.bufferIndex === buffer.length ? [] : buffer.slice(state.bufferIndex);
    state.bufferIndex = 0;
  }
  return chunk;
}

/**
 * Removes size bytes or characters, or one object; null if the buffer is empty.
 * @type {(state: any, size: number) => any}
 */
function take(state, size) {
  if (state.length === 0) return null;
  state.length -= size;
  if (state.objectMode || state.buffer[state.bufferIndex].length === size) return takeChunk(state);
  const parts = [];
  for (let missing = size; missing > 0;) {
    const first = state.buffer[state.bufferIndex];
    if (first.length <= missing) {
      parts.push(takeChunk(state));
    } else {
      parts.push(first.slice(0, missing));
      state.buffer[state.bufferIndex] = first.slice(missing);
    }
    missing -= first.length;
  }
  if (parts.length === 1) return parts[0];
  return state.decoder ? parts.join('') : Buffer.concat(parts, size);
}

module.exports = { ReadableState: /** @type {any} */ (ReadableState), available, decodeAs, store, take };

'use strict';
// Duplexes made of parts: Duplex.from, compose and duplexPair.

const errors = require('../internal/errors.js');
const { isIterable } = require('../internal/iterate.js');
const { Duplex, PassThrough } = require('./duplex.js');
const { finished } = require('./finished.js');
const { from } = require('./from.js');
const { runPipeline } = require('./pipeline.js');
const status = require('./status.js');

/** @typedef {(error?: unknown) => void} Callback */

/**
 * A Duplex that writes to one stream and reads from another. Either may be missing.
 * @type {(input: any, output: any, objectMode?: boolean) => any}
 */
function join(input, output, objectMode) {
  const duplex = new Duplex({
    objectMode,
    writable: Boolean(input),
    readable: Boolean(output),
    writableObjectMode: Boolean(input?.writableObjectMode),
    readableObjectMode: Boolean(output?.readableObjectMode),
    destroy(/** @type {unknown} */ error, /** @type {Callback} */ callback) {
      const complete = duplex.readableEnded && duplex.writableFinished;
      const reason = error || (complete ? null : errors.abortError());
      if (reason) for (const part of [input, output]) status.tearDown(part, reason);
      callback(reason);
    },
  });
  /** @type {Callback} */
  const spread = (error) => error && duplex.destroy(error);

  if (input) {
    /** @type {Callback | undefined} */
    let waiting;
    let inputDone = false;
    const proceed = () => {
      const callback = waiting;
      waiting = undefined;
      callback?.();
    };
    input.on('drain', proceed).on('finish', proceed);
    finished(input, { readable: false }, (/** @type {unknown} */ error) => {
      inputDone = true;
      return error ? spread(error) : proceed();
    });
    /** @type {(chunk: unknown, encoding: string, callback: Callback) => void} */
    duplex._write = (chunk, encoding, callback) => {
      if (input.write(chunk, encoding)) callback();
      else waiting = callback;
    };
    duplex._final = (/** @type {Callback} */ callback) => {
      waiting = callback;
      if (inputDone) proceed();
      else input.end();
    };
  }
  if (output) {
    let hungry = false;
    const forward = () => {
      for (let chunk; hungry && (chunk = output.read()) !== null;) {
        hungry = false;
        if (duplex.push(chunk)) hungry = true;
      }
    };
    output.on('readable', forward).on('end', () => duplex.push(null));
    finished(output, { writable: false }, spread);
    duplex._read = () => {
      hungry = true;
      forward();
    };
  }
  return duplex;
}

/**
 * A Duplex whose writes a function consumes, and whose reads are what that function yields, if anything.
 * @type {(body: Function, name: string) => any}
 */
function fromFunction(body, name) {
  const input = new PassThrough({ objectMode: true, highWaterMark: 1 });
  const controller = new AbortController();
  const result = body(input.iterator({ destroyOnReturn: false }), { signal: controller.signal });
  if (status.isStream(result)) return toDuplex(result, name);

  let duplex;
  if (isIterable(result)) {
    // A function that returns early leaves its input with no reader.
    duplex = join(
      input,
      from(result).once('end', () => input.resume()),
    );
  } else if (typeof result?.then === 'function') {
    const sink = (duplex = join(input, null, true));
    const outcome = Promise.resolve(result).then((value) => {
      if (value != null) throw errors.invalidReturnValue('nully', 'body', value);
      input.resume();
    });
    outcome.catch((error) => sink.destroy(error));
    const endInput = sink._final;
    sink._final = (/** @type {Callback} */ callback) =>
      endInput(() => outcome.then(() => process.nextTick(callback), callback));
  } else {
    throw errors.invalidReturnValue('Iterable, AsyncIterable or AsyncFunction', name, result);
  }
  return duplex.once('close', () => controller.abort());
}

/** @type {(body: any, name: string) => any} */
function toDuplex(body, name) {
  const readable = status.hasReadableSide(body);
  const writable = status.hasWritableSide(body);
  if (readable && writable) return body;
  if (status.isStream(body)) return join(writable ? body : null, readable ? body : null);
  if (typeof body === 'function') return fromFunction(body, name);
  if (isIterable(body)) return from(body, { writable: false }, Duplex);
  if (typeof body?.writable === 'object' || typeof body?.readable === 'object') {
    /** @type {(part: any, fits: (part: any) => boolean) => any} */
    const side = (part, fits) => part && (fits(part) ? part : toDuplex(part, name));
    return join(side(body.writable, status.hasWritableSide), side(body.readable, status.hasReadableSide));
  }
  if (typeof body?.then === 'function') {
    const duplex = new Duplex({ objectMode: true, writable: false, read() {} });
    body.then(
      (/** @type {unknown} */ value) => {
        if (value != null) duplex.push(value);
        duplex.push(null);
      },
      (/** @type {unknown} */ error) => status.tearDown(duplex, error),
    );
    return duplex;
  }
  throw errors.invalidArgType(name, ['Stream', 'Iterable', 'AsyncIterable', 'Function', 'Promise'], body);
}

/** @param {...any} parts */
function compose(...parts) {
  if (parts.length === 0) throw errors.missingArgs('streams');
  if (parts.length === 1) return toDuplex(parts[0], 'body');
  const last = parts.length - 1;
  const stages = parts.map((part, index) => {
    const name = `streams[${index}]`;
    const adapts = index === last ? !status.isStream(part) : index === 0 && typeof part === 'function';
    const stage = adapts ? toDuplex(part, name) : part;
    if (!status.isStream(stage)) return stage;
    if (index < last && !status.isReadable(stage)) throw errors.invalidArgValue(name, part, 'must be readable');
    if (index > 0 && !status.isWritable(stage)) throw errors.invalidArgValue(name, part, 'must be writable');
    return stage;
  });
  const tail = runPipeline(stages, (error) => {
    if (error) duplex.destroy(error);
    else if (!readable && !writable) duplex.destroy();
  });
  const writable = status.isWritable(stages[0]);
  const readable = status.isReadable(tail);
  const duplex = join(writable ? stages[0] : null, readable ? tail : null);
  if (writable) {
    // The whole has finished only when the last stage is done.
    duplex._final = (/** @type {Callback} */ callback) => {
      finished(tail, callback);
      stages[0].end();
    };
  }
  return duplex;
}

/**
 * Two Duplexes, each of which reads what is written to the other.
 * @param {object} [options]
 */
function duplexPair(options) {
  /** The callback of each side's write that the other has yet to read. @type {(Callback | undefined)[]} */
  const waiting = [];
  /** @type {any[]} */
  const pair = [0, 1].map((self) => {
    const side = new Duplex(options);
    const other = 1 - self;
    side._read = () => {
      const callback = waiting[other];
      waiting[other] = undefined;
      callback?.();
    };
    /** @type {(chunk: any, encoding: string, callback: Callback) => void} */
    side._write = (chunk, _encoding, callback) => {
      if (chunk.length === 0 && !side.writableObjectMode) return process.nextTick(callback);
      waiting[self] = callback;
      pair[other].push(chunk);
    };
    side._final = (/** @type {Callback} */ callback) => pair[other].on('end', callback).push(null);
    /** @type {(error: unknown, callback: Callback) => void} */
    side._destroy = (error, callback) => {
      // The other side is closed, but the error stays with the side that had it.
      if (error) process.nextTick(() => pair[other].destroy());
      else if (!pair[other]._readableState.ended) pair[other].push(null);
      callback(error);
    };
    return side;
  });
  return pair;
}

module.exports = { compose, duplexPair, toDuplex };

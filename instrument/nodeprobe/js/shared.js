// The memory that a loop's thread shares with the watchdog, and the clock that both read.
'use strict';

const { performance } = require('node:perf_hooks');
const { SIZE } = require('./format.js');

/** The ring's size in records: a power of two. */
const RING_RECORDS = 1 << 15;
/** The longest that `--trace all` waits for the agent before it drops records after all. */
const HOLD_LIMIT_MS = 10_000;
/** The channel on which worker threads hand their memory to the watchdog. */
const CHANNEL = 'loopscope.loops';
/** The symbol of `process` under which the watchdog's inspector session finds the loop's half of the probe. */
const HANDLE = 'loopscope.probe';
/** A record that never leaves the process: a site, as JSON, for the watchdog to locate and define. */
const TYPE_PLACE = 255;
/** Another: the stack, as JSON, of a slow native call that begins. */
const TYPE_CALL = 254;

/** The 32-bit cells. */
const Int = Object.freeze({
  Head: 0, // records written
  Tail: 1, // records taken
  Bell: 2, // notified to wake the watchdog
  Life: 3,
  Link: 4,
  Trace: 5,
  Sites: 6, // the last site number given out
  State: 7,
  Calls: 8, // callbacks seen in this busy stretch
  CallKind: 9,
  Turns: 10, // promise jobs of the watchdog's that have run
  InCall: 11, // whether the last TYPE_CALL is still running
});

/** The 64-bit cells; times are in milliseconds. */
const Float = Object.freeze({
  Threshold: 0,
  StretchStart: 1,
  LastSeen: 2, // when the loop's thread last knew itself to be at work
  LastCall: 3,
  LongestCall: 4,
  SeenIdle: 5, // when the watchdog last saw the thread in poll
  SeenBusy: 6, // the start of work that only the watchdog has seen, or 0
  AsyncId: 7, // of the callback that the watchdog last interrupted
});

/** What the loop's thread knows of itself. */
const State = Object.freeze({
  Unknown: 0, // in poll, or in a callback that the probe does not see
  Polled: 1, // between poll's return and the check phase
  Inside: 2, // in a callback, or the nextTick and promise work after it
  Waiting: 3, // a worker thread in Atomics.wait
  Starting: 4,
});
const Life = Object.freeze({ Arriving: 0, Running: 1, Leaving: 2, Gone: 3 });
const Link = Object.freeze({ Dialling: 0, Up: 1, Down: 2 });
const Trace = Object.freeze({ auto: 0, all: 1, off: 2 });

/**
 * What the watchdog is told of a loop.
 * @typedef {object} Registration
 * @property {SharedArrayBuffer} memory
 * @property {number} origin the loop's time zero on the system's monotonic clock
 * @property {number} thread Node's number for the thread
 * @property {string} task the thread's folder in /proc, or ''
 * @property {number[]} pollers the epoll descriptors that were open before the program ran
 */

const CELLS = 128;

/** @param {SharedArrayBuffer} memory */
function views(memory = new SharedArrayBuffer(CELLS + RING_RECORDS * SIZE)) {
  return {
    memory,
    ints: new Int32Array(memory, 0, 16),
    floats: new Float64Array(memory, 64, 8),
    words: new Uint32Array(memory, CELLS),
    bytes: new Uint8Array(memory, CELLS),
  };
}
/** @typedef {ReturnType<typeof views>} Views */

/** This thread's clock. It is bound now, before fake timers can replace it. */
const now = performance.now.bind(performance);

/** The reading of the system's monotonic clock at which {@link now} was zero. */
function clockOrigin() {
  // Being descheduled between the two readings only makes the difference smaller.
  return Math.max(...[0, 1, 2].map(() => Number(process.hrtime.bigint()) / 1e6 - now()));
}

/**
 * Whether the busy stretch, up to a time, is made of many callbacks with none that took half of it.
 * @param {Views} shared @param {number} time
 */
function isPileUp({ ints, floats }, time) {
  const longest = Math.max(floats[Float.LongestCall], time - floats[Float.LastCall]);
  return ints[Int.Calls] > 2 && longest < (time - floats[Float.StretchStart]) / 2;
}

/** How long to wait for the agent: the usual time, unless no record may be lost. @param {Views} shared @param {number} usual */
function patience({ ints }, usual) {
  return ints[Int.Trace] === Trace.all ? HOLD_LIMIT_MS : usual;
}

module.exports = {
  RING_RECORDS,
  HOLD_LIMIT_MS,
  CHANNEL,
  HANDLE,
  TYPE_PLACE,
  TYPE_CALL,
  Int,
  Float,
  State,
  Life,
  Link,
  Trace,
  views,
  now,
  clockOrigin,
  isPileUp,
  patience,
};

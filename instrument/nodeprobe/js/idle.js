// How long the loop has waited in poll.
//
// libuv counts that, but forgets the part of a wait that came before a signal, and V8's profiler sends a
// hundred a second. What it forgot is recovered from the time for which the thread was asleep.
'use strict';

const perfHooks = require('node:perf_hooks');
const { now } = require('./shared.js');
const { Task, ownTask } = require('./task.js');

/** Time that is unaccounted for is looked into from this length on. */
const DOUBT_MS = 0.25;
/** The thread's counters are read at least this often, so that a sleep can be placed. */
const RECOUNT_MS = 50;
/** The most of a wait that handling the profiler's signals is taken to use. */
const SIGNAL_SHARE = 0.05;

const { performance } = perfHooks;
const { nodeTiming } = performance;
const counted = /** @type {() => number} */ (Object.getOwnPropertyDescriptor(nodeTiming, 'idleTime')?.get);
const { cpuUsage } = process;
const task = new Task(ownTask());

let lastCounted = counted();
let forgotten = 0;
let countedAt = 0;
/** The waits that have been reported since the thread's counters were read. */
let reported = 0;

/** Whether libuv has counted any wait since the last {@link takeWait}. */
function hasWaited() {
  return counted() > lastCounted;
}

/**
 * The sleep since the last call that no reported wait explains, or NaN if the system does not tell.
 * @param {number} time
 */
function takeSleep(time) {
  const { running, waiting } = task;
  cpuUsage(); // makes the kernel bring the running thread's counter up to date
  let sleep = NaN;
  if (task.count()) {
    const ran = task.running - running;
    const queued = task.waiting - waiting;
    sleep = Math.max(time - countedAt - ran - queued - reported, 0);
    // A thread that mostly sleeps runs, and queues for a CPU, only to take the signals.
    if (sleep > 0) sleep += Math.min(ran, sleep * SIGNAL_SHARE) + (queued * sleep) / (sleep + ran);
  }
  countedAt = time;
  reported = 0;
  return sleep;
}

/**
 * How much of a period in which no callback was seen was spent in poll.
 * @param {number} from @param {number} to
 * @param {boolean} allSeen whether every callback would have been seen
 */
function takeWait(from, to, allSeen) {
  const total = counted();
  const wait = total - lastCounted;
  lastCounted = total;
  reported += wait;
  const doubt = to - from - wait;
  let extra = 0;
  if (doubt > DOUBT_MS && wait > 0) {
    const sleep = takeSleep(to);
    if (sleep > 0) extra = Math.min(sleep, doubt);
    else if (Number.isNaN(sleep) && allSeen) extra = doubt;
  } else if (to - countedAt > RECOUNT_MS) {
    takeSleep(to);
  }
  forgotten += extra;
  return Math.min(wait + extra, to - from);
}

/**
 * Gives the forgotten time back to the program, which may shed load by its own reading of utilisation.
 * @param {() => void} catchUp accounts for the poll that has just returned
 */
function mendUtilization(catchUp) {
  const idleTime = () => (catchUp(), counted() + forgotten);
  /** @type {typeof performance.eventLoopUtilization} */
  const eventLoopUtilization = (later, earlier) => {
    const { loopStart } = nodeTiming;
    if (loopStart <= 0) return { idle: 0, active: 0, utilization: 0 };
    const total = idleTime();
    const to = earlier && later ? later : { idle: total, active: now() - loopStart - total };
    const from = earlier ?? later ?? { idle: 0, active: 0 };
    const idle = to.idle - from.idle;
    const active = to.active - from.active;
    return { idle, active, utilization: active / (idle + active) };
  };
  Object.defineProperty(nodeTiming, 'idleTime', { get: idleTime });
  for (const owner of [performance, Object.getPrototypeOf(performance), perfHooks]) {
    if (Object.hasOwn(owner, 'eventLoopUtilization')) owner.eventLoopUtilization = eventLoopUtilization;
  }
}

module.exports = { hasWaited, takeWait, mendUtilization, close: () => task.close() };

// Tells, from outside, since when a loop has been busy.
'use strict';

const { Pulse } = require('./format.js');
const { Int, Float, State } = require('./shared.js');
const { Doing, Task } = require('./task.js');

class BusyGauge {
  /** When the current busy stretch began, or 0 if the loop waits. */
  since = 0;
  /** The pulse's flags for what the thread was doing. */
  flags = 0;
  task;
  #shared;
  #pollers;
  #lookedAt = 0;
  #wasAwake = false;
  /** How long the thread has worked, unseen by itself, after the time in #unseenAfter. */
  #unseen = 0;
  #unseenAfter = 0;

  /** @param {import('./shared.js').Views} shared @param {import('./shared.js').Registration} loop */
  constructor(shared, { task, pollers }) {
    this.#shared = shared;
    this.#pollers = pollers;
    this.task = new Task(task);
  }

  /** Starts afresh after a time with no looks. */
  forget() {
    this.task.count();
    this.#wasAwake = false;
    this.#shared.floats[Float.SeenBusy] = this.#unseen = 0;
  }

  /** @param {number} time */
  look(time) {
    const { ints, floats } = this.#shared;
    const { task } = this;
    const before = task.running + task.waiting;
    const counted = task.count();
    const doing = task.doing(this.#pollers);
    const state = Atomics.load(ints, Int.State);
    const start = floats[Float.StretchStart];

    if (doing === Doing.Polling || state === State.Waiting) {
      floats[Float.SeenIdle] = time;
      floats[Float.SeenBusy] = this.since = this.#unseen = 0;
    } else if (
      state === State.Inside ||
      state === State.Starting ||
      (state === State.Polled && doing !== Doing.Unknown && start >= floats[Float.SeenIdle])
    ) {
      this.since = start;
    } else {
      const blocked = doing === Doing.Blocked && this.#wasAwake;
      this.since = this.#unseenSince(
        time,
        blocked ? time - this.#lookedAt : task.running + task.waiting - before,
        doing,
      );
    }
    this.since = Math.min(this.since, time);
    this.#lookedAt = time;
    this.#wasAwake = doing === Doing.Blocked || doing === Doing.Running;
    this.flags = counted ? 0 : Pulse.NoCounters;
    if (this.since > 0 && doing === Doing.Blocked) this.flags |= Pulse.Asleep;
    if (this.since > 0 && doing === Doing.Running) this.flags |= Pulse.Runnable;
  }

  /**
   * The start of work that the loop's thread has not seen begin, such as an I/O callback while hooks are off.
   * It errs towards later, so that an idle thread that wakes for a signal is never taken for a stalled one.
   * @param {number} time @param {number} worked since the last look @param {number} doing
   */
  #unseenSince(time, worked, doing) {
    const { floats } = this.#shared;
    const lastSeen = floats[Float.LastSeen];
    // Without the thread's state, only its counters can show that it has gone back to sleep.
    const slept = doing === Doing.Unknown && worked < (time - this.#lookedAt) / 2;
    if (lastSeen !== this.#unseenAfter || slept) floats[Float.SeenBusy] = this.#unseen = 0;
    this.#unseenAfter = lastSeen;
    if (slept) return 0;
    if (floats[Float.SeenBusy] > 0) return floats[Float.SeenBusy];
    this.#unseen += worked;
    const since = Math.max(time - this.#unseen, lastSeen);
    // From here on the estimate stands, and the loop's thread will record the same.
    if (time - since >= floats[Float.Threshold] / 2) floats[Float.SeenBusy] = since;
    return since;
  }
}

module.exports = { BusyGauge };

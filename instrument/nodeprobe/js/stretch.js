// Follows one long busy stretch: when to sample it, and whether it is one callback or many.
'use strict';

const { Kind } = require('./format.js');
const { Int, Float, isPileUp } = require('./shared.js');

/** The shares of the threshold at which live stacks are taken; the profile is read with the last, in time for the alert. */
const CAPTURES_AT = [0.5, 0.65, 0.8];
/** After those, the gap between two looks grows with the stall, between these bounds. */
const LEAST_GAP_MS = 25;
const MOST_GAP_MS = 1000;
const TASK_QUEUES = 'node:internal/process/task_queues';

/** Whether a stack is that of a nextTick callback or a promise job. @param {import('./profile.js').CallFrame[]} stack */
function isJob(stack) {
  const outermost = stack.at(-1);
  return !outermost?.url.startsWith('node:') || stack.some((frame) => frame.url === TASK_QUEUES);
}

class Stretch {
  since;
  /** When the next live stack is due. */
  due;
  #shared;
  #sampler;
  #captures = 0;
  /** @type {{ asyncId: number, turns: number, calls: number } | undefined} */
  #last;
  /** How often two live stacks in a row were in the same callback, in different jobs, or in different I/O callbacks. */
  #same = 0;
  #jobs = 0;
  #callbacks = 0;

  /** @param {number} since @param {import('./shared.js').Views} shared @param {import('./sampler.js').Sampler} sampler */
  constructor(since, shared, sampler) {
    this.since = since;
    this.due = Stretch.firstDue(since, shared.floats[Float.Threshold]);
    this.#shared = shared;
    this.#sampler = sampler;
    sampler.beginStretch(since);
  }

  /** @param {number} since @param {number} threshold */
  static firstDue(since, threshold) {
    return since + threshold * CAPTURES_AT[0];
  }

  /** @param {number} time */
  sample(time) {
    if (time < this.due) return;
    const threshold = this.#shared.floats[Float.Threshold];
    const age = time - this.since;
    const next = CAPTURES_AT.find((share) => share * threshold > age);
    this.due = next ? this.since + next * threshold : time + Math.min(Math.max(age / 4, LEAST_GAP_MS), MOST_GAP_MS);
    if (this.#sampler.pending > 0 && (next || this.#captures > 0)) return;
    this.#sampler.capture().then((stack) => stack && this.#compare(stack));
    if (next) return;
    this.#captures++;
    this.#sampler.cut();
  }

  /** @param {import('./profile.js').CallFrame[]} stack */
  #compare(stack) {
    const { ints, floats } = this.#shared;
    const last = this.#last;
    const next = (this.#last = { asyncId: floats[Float.AsyncId], turns: ints[Int.Turns], calls: ints[Int.Calls] });
    if (!last || last.calls !== next.calls) return;
    const betweenJobs = stack.length === 1 && stack[0].url === TASK_QUEUES;
    if (!betweenJobs && last.asyncId === next.asyncId && last.turns === next.turns) this.#same++;
    else if (isJob(stack)) this.#jobs++;
    else this.#callbacks++;
  }

  /** The kind and number of the many callbacks that make up the stretch, if they do. @param {number} time */
  hint(time) {
    const { ints, floats } = this.#shared;
    if (floats[Float.StretchStart] === this.since && isPileUp(this.#shared, time)) {
      return { kind: ints[Int.CallKind], count: ints[Int.Calls] };
    }
    if (this.#jobs + this.#callbacks < 2 * (this.#same + 1)) return undefined;
    return { kind: this.#jobs > 2 * this.#callbacks ? Kind.Microtask : Kind.IO, count: 0 };
  }
}

module.exports = { Stretch };

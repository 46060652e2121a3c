// Samples one loop's stack through the inspector: with V8's profiler all the time, and live during a stall.
//
// The profiler sees into native calls, but can be read only when they return. A live stack has the line of
// every frame, but one that a native call has held up may show the line after it.
'use strict';

const { HANDLE } = require('./shared.js');
const { Sightings, Tree, samplesOf } = require('./profile.js');

/** The profiler's interval, and that when a full profile is wanted. Round ones would keep step with timers. */
const INTERVAL_MS = 9.7;
const FULL_INTERVAL_MS = 3.1;
const KEPT_STRETCHES = 32;
/** How often the anchor is replaced, since it collects samples too. */
const ANCHOR_LIFE_MS = 120_000;
/** A live stack that took longer than this to come was held up. */
const PROMPT_MS = 8;

const HANDLE_EXPRESSION = `process[Symbol.for(${JSON.stringify(HANDLE)})]`;

class Sampler {
  /** How many requests the loop's thread has yet to answer. */
  pending = 0;
  #post;
  #now;
  #origin;
  #sources;
  #emit;
  #interval = 0;
  #anchors = 0;
  #anchoredAt = 0;
  #sightings = new Sightings();
  /** The latest long busy stretches. @type {import('./profile.js').Period[]} */
  #stretches = [];
  /** The time that {@link reportCall} has reported, which the profile must not report again. */
  #reported = { from: 0, to: 0 };

  /**
   * @param {object} loop
   * @param {import('./inspector.js').Post} loop.post
   * @param {() => number} loop.now
   * @param {number} loop.origin
   * @param {import('./sources.js').Sources} loop.sources
   * @param {(samples: import('./profile.js').Sample[], pauses: import('./profile.js').Period[]) => void} loop.emit
   */
  constructor({ post, now, origin, sources, emit }) {
    this.#post = post;
    this.#now = now;
    this.#origin = origin;
    this.#sources = sources;
    this.#emit = emit;
  }

  /** Starts the profiler, which a stall's blame needs in any mode. @param {string} mode */
  async start(mode) {
    this.#interval = mode === 'full' ? FULL_INTERVAL_MS : INTERVAL_MS;
    this.#post('Profiler.enable');
    this.#post('Profiler.setSamplingInterval', { interval: Math.round(this.#interval * 1000) });
    this.#post('Profiler.start');
    await this.#anchor();
  }

  /** V8 discards its profiler with the last profile. A second one, which only the console can start, prevents that. */
  #anchor() {
    this.#anchoredAt = this.#now();
    return this.#post('Runtime.evaluate', {
      expression: `${HANDLE_EXPRESSION}.anchor(${++this.#anchors})`,
      silent: true,
    });
  }

  /** Notes the start of a long busy stretch. @param {number} from */
  beginStretch(from) {
    if (this.pending === 0) this.#sightings.clear();
    if (this.#stretches.push({ from, to: Infinity }) > KEPT_STRETCHES) this.#stretches.shift();
  }

  /** @param {number} time */
  endStretch(time) {
    this.#stretches[this.#stretches.length - 1].to = time;
  }

  /**
   * Whether collections at this time are reported from samples. Node tells of them only once the loop turns,
   * which in a long stretch is too late for the alert, or never.
   * @param {number} time
   */
  coversPausesAt(time) {
    return this.#stretches.some(({ from, to }) => from <= time && time < to);
  }

  /**
   * Reports the time so far of a native call that still runs.
   * @param {{ time: number, frames: import('./origins.js').Place[] }} call @param {number} to
   */
  reportCall({ time, frames }, to) {
    const from = Math.max(time, this.#reported.to);
    if (to <= from) return;
    this.#reported = { from: time, to };
    this.#emit([{ frames, time: to - from, from, to }], []);
  }

  /** Reports the samples so far. */
  async cut() {
    if (this.#interval === 0) return;
    this.pending++;
    const stopped = this.#post('Profiler.stop');
    this.#post('Profiler.start');
    if (this.#now() - this.#anchoredAt > ANCHOR_LIFE_MS) this.#anchor();
    const profile = (await stopped)?.profile;
    this.pending--;
    if (!profile) return;
    const tree = new Tree(profile.nodes, this.#sightings, this.#sources);
    const boundaries = this.#stretches.flatMap(({ from, to }) => [from, to]).sort((a, b) => a - b);
    const { samples, pauses } = samplesOf(profile, tree, {
      origin: this.#origin,
      interval: this.#interval,
      boundaries,
      skip: this.#reported,
    });
    this.#emit(
      samples,
      pauses.filter(({ from }) => this.coversPausesAt(from)),
    );
  }

  /**
   * Takes the live stack, innermost frame first. It throws a number, because making an Error there can crash V8.
   * @returns {Promise<import('./profile.js').CallFrame[] | undefined>}
   */
  async capture() {
    const asked = this.#now();
    this.pending++;
    this.#post('Runtime.discardConsoleEntries'); // or enabling would replay them all
    this.#post('Runtime.enable');
    const thrown = this.#post('Runtime.evaluate', {
      expression: `${HANDLE_EXPRESSION}.nudge(); throw 0`,
      silent: true,
    });
    this.#post('Runtime.disable');
    const details = (await thrown)?.exceptionDetails;
    this.pending--;
    if (!details) return undefined;
    // The first frame is the expression's own.
    const stack = details.stackTrace?.callFrames.slice(1) ?? [];
    this.#sightings.add(stack, this.#now() - asked < PROMPT_MS);
    return stack;
  }
}

module.exports = { Sampler };

const errors = require('../internal/errors.js');
const { validateInteger, validateNumber, validateObject } = require('../internal/validate.js');

/** What Node reports as the minimum of an empty histogram. */
const EMPTY_MIN = 2 ** 63;
/** Values are kept to this many digits, which bounds the number of buckets. */
const DIGITS = 4;

const nanoseconds = () => binding('process').now() * 1e6;

/** @type {(histogram: Histogram, value: number, times?: number) => void} */
let count;
/** @type {(histogram: Histogram) => [number, number][]} */
let bucketsOf;

class Histogram {
  /** @type {Map<number, number>} */
  #buckets = new Map();
  exceeds = 0;

  static {
    count = (histogram, value, times = 1) => {
      const bucket = Number(value.toPrecision(DIGITS));
      histogram.#buckets.set(bucket, (histogram.#buckets.get(bucket) ?? 0) + times);
    };
    bucketsOf = (histogram) => [...histogram.#buckets].sort(([a], [b]) => a - b);
  }

  /** @param {(value: number) => number} term */
  #sum(term) {
    return [...this.#buckets].reduce((sum, [value, times]) => sum + term(value) * times, 0);
  }

  get count() {
    return this.#sum(() => 1);
  }

  get min() {
    return bucketsOf(this).at(0)?.[0] ?? EMPTY_MIN;
  }

  get max() {
    return bucketsOf(this).at(-1)?.[0] ?? 0;
  }

  get mean() {
    return this.#sum((value) => value) / this.count;
  }

  get stddev() {
    const { mean } = this;
    return Math.sqrt(this.#sum((value) => (value - mean) ** 2) / this.count);
  }

  /** @param {number} percent */
  percentile(percent) {
    validateNumber(percent, 'percentile');
    if (!(percent > 0 && percent <= 100)) throw errors.outOfRange('percentile', '> 0 && <= 100', percent);
    let rank = Math.round((this.count * percent) / 100);
    return bucketsOf(this).find(([, times]) => (rank -= times) <= 0)?.[0] ?? 0;
  }

  get percentiles() {
    const result = new Map([[0, this.count > 0 ? this.min : 0]]);
    for (let rest = 50; (rest / 100) * this.count >= 1; rest /= 2) result.set(100 - rest, this.percentile(100 - rest));
    return result.set(100, this.max);
  }

  reset() {
    this.#buckets.clear();
  }

  toJSON() {
    const { count, min, max, mean, exceeds, stddev } = this;
    return { count, min, max, mean, exceeds, stddev, percentiles: Object.fromEntries(this.percentiles) };
  }
}

class RecordableHistogram extends Histogram {
  #last = 0;

  /** @param {number | bigint} value */
  record(value) {
    if (typeof value !== 'bigint') validateInteger(value, 'val', 1);
    count(this, Number(value));
  }

  recordDelta() {
    const now = nanoseconds();
    if (this.#last > 0) count(this, now - this.#last);
    this.#last = now;
  }

  /** @param {Histogram} other */
  add(other) {
    for (const [value, times] of bucketsOf(other)) count(this, value, times);
  }
}

/** As in Node, it holds the time between two runs of a timer, so an idle loop reads as the resolution. */
class DelayHistogram extends Histogram {
  #resolution;
  /** @type {NodeJS.Timeout | undefined} */
  #timer;

  /** @param {{resolution?: number}} options */
  constructor(options) {
    super();
    validateObject(options, 'options');
    const { resolution = 10 } = options;
    validateInteger(resolution, 'options.resolution', 1);
    this.#resolution = resolution;
  }

  enable() {
    if (this.#timer) return false;
    let last = nanoseconds();
    this.#timer = setInterval(() => {
      const now = nanoseconds();
      count(this, now - last);
      last = now;
    }, this.#resolution).unref();
    return true;
  }

  disable() {
    const wasEnabled = this.#timer !== undefined;
    clearInterval(this.#timer);
    this.#timer = undefined;
    return wasEnabled;
  }

  [Symbol.dispose]() {
    this.disable();
  }
}

module.exports = { DelayHistogram, RecordableHistogram };

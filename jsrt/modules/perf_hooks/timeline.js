// Marks, measures and their observers.
const errors = require('../internal/errors.js');
const { validateFunction, validateObject } = require('../internal/validate.js');

/** @type {() => number} */
const now = binding('process').now;

class PerformanceEntry {
  /**
   * @param {string} name
   * @param {string} entryType
   * @param {number} startTime
   * @param {number} duration
   * @param {unknown} detail
   */
  constructor(name, entryType, startTime, duration, detail = null) {
    this.name = name;
    this.entryType = entryType;
    this.startTime = startTime;
    this.duration = duration;
    this.detail = detail;
  }

  toJSON() {
    return { ...this };
  }
}

class PerformanceMark extends PerformanceEntry {
  /**
   * @param {string} name
   * @param {{startTime?: number, detail?: unknown}} [options]
   */
  constructor(name, options) {
    super(`${name}`, 'mark', options?.startTime ?? now(), 0, options?.detail);
  }
}

class PerformanceMeasure extends PerformanceEntry {}

/** @type {PerformanceEntry[]} */
let entries = [];
/** Each observer's way to take an entry. @type {Set<(entry: PerformanceEntry) => void>} */
const observers = new Set();

/** @param {() => PerformanceEntry[]} source */
function queries(source) {
  const getEntries = () => source().toSorted((a, b) => a.startTime - b.startTime);
  return {
    getEntries,
    /** @param {string} type */
    getEntriesByType: (type) => getEntries().filter((entry) => entry.entryType === type),
    /** @type {(name: string, type?: string) => PerformanceEntry[]} */
    getEntriesByName: (name, type) =>
      getEntries().filter((entry) => entry.name === name && (type === undefined || entry.entryType === type)),
  };
}

/** @param {PerformanceEntry} entry */
function publish(entry) {
  if (entry.entryType !== 'function') entries.push(entry);
  for (const take of observers) take(entry);
  return entry;
}

/** @param {string | number} mark */
function timeOf(mark) {
  if (typeof mark === 'number') return mark;
  const found = entries.findLast((entry) => entry.entryType === 'mark' && entry.name === mark);
  if (!found) throw new DOMException(`The "${mark}" performance mark has not been set`, 'SyntaxError');
  return found.startTime;
}

/** @type {(name: string, from?: any, to?: string) => PerformanceEntry} */
function measure(name, from, to) {
  const { start, end = to, duration, detail } = from !== null && typeof from === 'object' ? from : { start: from };
  let endTime = now();
  if (end !== undefined) endTime = timeOf(end);
  else if (start !== undefined && duration !== undefined) endTime = timeOf(start) + duration;
  let startTime = 0;
  if (start !== undefined) startTime = timeOf(start);
  else if (duration !== undefined) startTime = endTime - duration;
  return publish(new PerformanceMeasure(name, 'measure', startTime, endTime - startTime, detail));
}

/** @param {string} type */
const clearer = (type) => (/** @type {string | undefined} */ name) => {
  entries = entries.filter((entry) => entry.entryType !== type || (name !== undefined && entry.name !== name));
};

/** @type {(fn: Function, options?: {histogram?: {record(value: number): void}}) => Function} */
function timerify(fn, { histogram } = {}) {
  validateFunction(fn, 'fn');
  /** @type {(this: unknown, ...args: unknown[]) => unknown} */
  const timed = function (...args) {
    const start = now();
    const finish = () => {
      const duration = now() - start;
      histogram?.record(Math.ceil(duration * 1e6));
      publish(new PerformanceEntry(fn.name, 'function', start, duration, args));
    };
    const result = new.target ? Reflect.construct(fn, args) : Reflect.apply(fn, this, args);
    if (typeof result?.finally === 'function') return result.finally(finish);
    finish();
    return result;
  };
  return Object.defineProperties(timed, { name: { value: `timerified ${fn.name}` }, length: { value: fn.length } });
}

class PerformanceObserver {
  static supportedEntryTypes = ['function', 'mark', 'measure'];
  #callback;
  /** @type {string[]} */
  #types = [];
  /** @type {PerformanceEntry[]} */
  #records = [];

  /** @param {(list: ReturnType<typeof queries>, observer: PerformanceObserver) => void} callback */
  constructor(callback) {
    validateFunction(callback, 'callback');
    this.#callback = callback;
  }

  /** @param {PerformanceEntry} entry */
  #take = (entry) => {
    if (!this.#types.includes(entry.entryType) || this.#records.push(entry) > 1) return;
    setImmediate(() => {
      const records = this.takeRecords();
      binding('trace').name(this.#callback);
      const list = queries(() => records);
      if (records.length > 0) this.#callback(list, this);
    });
  };

  /** @param {{type?: string, entryTypes?: string[], buffered?: boolean}} options */
  observe(options) {
    validateObject(options, 'options');
    const { type, entryTypes, buffered } = options;
    if (type === undefined && entryTypes === undefined) throw errors.missingArgs('options.entryTypes', 'options.type');
    const types = entryTypes ?? [...this.#types, String(type)];
    const unknown = types.find((name) => !PerformanceObserver.supportedEntryTypes.includes(name));
    if (unknown !== undefined) throw errors.unsupported(`Observing '${unknown}' performance entries`);
    this.#types = types;
    observers.add(this.#take);
    if (buffered) entries.filter((entry) => entry.entryType === type).forEach(this.#take);
  }

  disconnect() {
    observers.delete(this.#take);
    this.#types = [];
    this.#records = [];
  }

  takeRecords() {
    return this.#records.splice(0);
  }
}

module.exports = {
  ...queries(() => entries),
  /** @type {(name: string, options?: object) => PerformanceEntry} */
  mark: (name, options) => publish(new PerformanceMark(name, options)),
  measure,
  clearMarks: clearer('mark'),
  clearMeasures: clearer('measure'),
  timerify,
  PerformanceEntry,
  PerformanceMark,
  PerformanceMeasure,
  PerformanceObserver,
};

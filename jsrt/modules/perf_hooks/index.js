// Most programs want only performance.now(), so the rest loads when it is used.
const native = binding('process');
const timeline = () => /** @type {any} */ (require('./timeline.js'));
const histogram = () => require('./histogram.js');

/** @typedef {{idle: number, active: number}} Utilization */

/**
 * @param {Utilization} [later] An earlier result; with `earlier`, the end of the period.
 * @param {Utilization} [earlier]
 */
function eventLoopUtilization(later, earlier) {
  const [idleNow, activeNow] = native.loopTimes();
  const [end, start] = later && earlier ? [later, earlier] : [{ idle: idleNow, active: activeNow }, later];
  const idle = end.idle - (start?.idle ?? 0);
  const active = end.active - (start?.active ?? 0);
  return { idle, active, utilization: idle + active > 0 ? active / (idle + active) : 0 };
}

/** @type {any} */
const performance = {
  now: native.now,
  timeOrigin: native.timeOrigin,
  eventLoopUtilization,
  toJSON: () => ({ timeOrigin: native.timeOrigin, eventLoopUtilization: eventLoopUtilization() }),
  [Symbol.toStringTag]: 'Performance',
};
const TIMELINE_METHODS = 'mark measure clearMarks clearMeasures getEntries getEntriesByName getEntriesByType timerify';
for (const name of TIMELINE_METHODS.split(' ')) {
  performance[name] = (/** @type {unknown[]} */ ...args) => timeline()[name](...args);
}

module.exports = {
  performance,
  eventLoopUtilization,
  timerify: performance.timerify,
  createHistogram: () => new (histogram().RecordableHistogram)(),
  monitorEventLoopDelay: (/** @type {{resolution?: number}} */ options = {}) =>
    new (histogram().DelayHistogram)(options),
};
for (const name of ['PerformanceEntry', 'PerformanceMark', 'PerformanceMeasure', 'PerformanceObserver']) {
  Object.defineProperty(module.exports, name, { get: () => timeline()[name], enumerable: true, configurable: true });
}

const { performance, PerformanceObserver, createHistogram, monitorEventLoopDelay } = require('perf_hooks');
console.log(performance === globalThis.performance, Math.abs(performance.timeOrigin + performance.now() - Date.now()) < 60000);
new PerformanceObserver((list, observer) => {
  console.log(list.getEntries().map(({ name, entryType }) => `${entryType} ${name}`));
  observer.disconnect();
}).observe({ entryTypes: ['measure', 'function'] });
performance.mark('a', { startTime: 1 });
performance.mark('b', { startTime: 4, detail: 'x' });
console.log(performance.measure('a to b', 'a', 'b').duration, performance.getEntriesByName('b')[0].detail);
performance.clearMarks('a');
console.log(performance.getEntriesByType('mark').length, performance.timerify(Math.abs)(-2));
const histogram = createHistogram();
for (let value = 1; value <= 100; value++) histogram.record(value);
console.log(histogram.min, histogram.max, histogram.mean, histogram.count, histogram.percentile(90));
const delay = monitorEventLoopDelay({ resolution: 1 });
console.log(delay.enable(), delay.enable());
const poll = setInterval(() => {
  if (delay.count < 2) return;
  const { utilization } = performance.eventLoopUtilization();
  console.log(delay.disable(), delay.max > 0, utilization > 0 && utilization <= 1);
  clearInterval(poll);
}, 5);

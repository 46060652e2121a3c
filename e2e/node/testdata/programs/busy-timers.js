// Fires 1,000 timers on a loop that is too busy for callback spans.
let ticks = 0;
let fired = 0;
(function churn() {
  if (++ticks === 20000) for (let i = 0; i < 1000; i++) setTimeout(() => fired++, 1 + (i % 100));
  if (fired < 1000) setImmediate(churn);
  else require('net').createServer().listen(0, '127.0.0.1', () => console.log('fired'));
})();

// A listener that stops an abort event's propagation does not keep a timer from being cancelled.
'use strict';
const timers = require('timers/promises');

const controller = new AbortController();
const { signal } = controller;
signal.addEventListener('abort', (event) => event.stopImmediatePropagation());
const waits = [
  timers.setTimeout(2000, 'fired', { signal }),
  timers.setImmediate('fired', { signal }),
  timers.setInterval(2000, 'fired', { signal }).next(),
];
controller.abort('enough');
Promise.allSettled(waits).then((outcomes) => {
  for (const { status, reason } of outcomes) console.log(status, reason?.cause, Object.keys(reason ?? {}));
});

// Misuse of Event and EventTarget, and the async context of a port's listeners.
'use strict';
const { AsyncLocalStorage } = require('async_hooks');
const { scenario } = require('../scenario.js');

scenario('wrong receivers', (log) => {
  log.attempt(() => Event.prototype.type);
  log.attempt(() => Event.prototype.preventDefault.call({}));
  log.attempt(() => CustomEvent.prototype.detail);
});

scenario('initEvent', (log) => {
  const event = new Event('old', { cancelable: true });
  event.initEvent('new', true);
  log(event.type, event.bubbles, event.cancelable, Reflect.set(Event, 'NONE', 1));
});

scenario('missing arguments', (log) => {
  process.once('warning', log);
  new EventTarget().addEventListener('type', null);
  log.attempt(() => new EventTarget().dispatchEvent());
});

scenario('a port keeps the context that made it', (log) => {
  const storage = new AsyncLocalStorage();
  const { port1, port2 } = storage.run('maker', () => new MessageChannel());
  port1.once('message', () => log(storage.getStore()));
  storage.run('sender', () => port2.postMessage(1));
});

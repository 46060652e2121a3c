const EventEmitter = require('events');
const { AsyncLocalStorage } = require('async_hooks');
const { scenario } = require('../scenario.js');

scenario('order, and changes during emit', (log) => {
  const emitter = new EventEmitter();
  const second = log.to('second');
  emitter.on('a', () => emitter.off('a', second).on('a', log.to('late')));
  emitter.on('a', second).once('a', log.to('once')).prependOnceListener('a', log.to('first'));
  log(emitter.emit('a', 1, 2), emitter.emit('a'), emitter.emit('b'), emitter.listenerCount('a'), emitter.eventNames());
});
scenario('meta events', (log) => {
  const emitter = new EventEmitter();
  const listener = () => {};
  for (const meta of ['removeListener', 'newListener']) emitter.on(meta, (type, fn) => log(meta, type, fn === listener));
  emitter.once('a', listener).on('b', listener).on('b', () => {}).on(Symbol('s'), listener).emit('a');
  log(emitter.listenerCount('b', listener), emitter.removeAllListeners().eventNames());
});
scenario('raw listeners', (log) => {
  const listener = () => 5;
  const emitter = new EventEmitter().once('a', listener);
  const [raw] = emitter.rawListeners('a');
  log(emitter.listeners('a')[0] === listener, raw.listener === listener, raw(), raw(), emitter._eventsCount);
});
scenario('mixed in without its constructor', (log) => {
  const app = Object.assign(() => {}, EventEmitter.prototype);
  log(app.emit('a'), app.listeners('a'), app.on('a', log).emit('a', 1));
  function Child() {
    EventEmitter.call(this);
  }
  Child.prototype = new EventEmitter();
  new Child().on('a', log);
  log(new Child().emit('a'));
});
scenario('errors', (log) => {
  const emitter = new EventEmitter().on(EventEmitter.errorMonitor, log.to('monitor'));
  for (const value of [new Error('e'), 'text', { a: 1 }, undefined]) log.attempt(() => emitter.emit('error', value));
  for (const method of ['on', 'once', 'off']) log.attempt(() => emitter[method]('a', {}));
  for (const n of [-1, NaN, '1']) log.attempt(() => emitter.setMaxListeners(n));
  log.attempt(() => (EventEmitter.defaultMaxListeners = -1));
  log.attempt(() => new EventEmitter({ captureRejections: 1 }));
  log.attempt(() => EventEmitter.getEventListeners(1));
  log.attempt(() => EventEmitter.setMaxListeners(1, {}));
});
scenario('leak warning', (log) => {
  process.once('warning', (warning) => log(warning, warning.count, warning.type));
  const emitter = new EventEmitter().setMaxListeners(1);
  for (let i = 0; i < 4; i++) emitter.on('a', () => {});
  log(EventEmitter.getMaxListeners(emitter), emitter._events.a.warned);
});
scenario('captured rejections', (log) => {
  const make = () => new EventEmitter({ captureRejections: true }).on('a', () => Promise.reject(new Error('no')));
  make().on('error', log.to('error')).emit('a');
  Object.assign(make(), { [EventEmitter.captureRejectionSymbol]: log.to('handler') }).emit('a', 1);
});
scenario('once', async (log) => {
  const emitter = new EventEmitter();
  process.nextTick(() => emitter.emit('a', 1, 2));
  log(await EventEmitter.once(emitter, 'a'));
  process.nextTick(() => emitter.emit('error', new Error('e')));
  await EventEmitter.once(emitter, 'a').catch(log);
  const controller = new AbortController();
  process.nextTick(() => controller.abort('why'));
  await EventEmitter.once(emitter, 'a', { signal: controller.signal }).catch((error) => log(error, error.cause));
  await EventEmitter.once(emitter, 'a', { signal: 1 }).catch(log);
  await EventEmitter.once({}, 'a').catch(log);
  log(emitter.eventNames(), EventEmitter.getEventListeners(controller.signal, 'abort'));
});
scenario('on', async (log) => {
  const emitter = Object.assign(new EventEmitter(), { pause: log.to('pause'), resume: log.to('resume') });
  const events = EventEmitter.on(emitter, 'a', { highWaterMark: 2, close: ['done'] });
  for (const n of [1, 2, 3]) emitter.emit('a', n);
  setImmediate(() => emitter.emit('done'));
  for await (const args of events) log(args);
  log(emitter.eventNames());
  setImmediate(() => emitter.emit('a', 4) && emitter.emit('error', new Error('e')));
  for await (const args of EventEmitter.on(emitter, 'a')) log(args);
});
scenario('abort listener', (log) => {
  const controller = new AbortController();
  controller.signal.addEventListener('abort', (event) => event.stopImmediatePropagation());
  EventEmitter.addAbortListener(controller.signal, (event) => log(event.type));
  EventEmitter.addAbortListener(controller.signal, log.to('never'))[Symbol.dispose]();
  controller.abort();
});
scenario('async resource', (log) => {
  const storage = new AsyncLocalStorage();
  const emitter = storage.run('made', () => new EventEmitter.EventEmitterAsyncResource({ name: 'Q' }));
  storage.run('emitted', () => emitter.on('a', () => log(storage.getStore())).emit('a'));
  log(emitter.asyncResource.eventEmitter === emitter);
  log.attempt(() => new EventEmitter.EventEmitterAsyncResource());
});

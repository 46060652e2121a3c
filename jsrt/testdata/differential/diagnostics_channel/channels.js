const { AsyncLocalStorage } = require('async_hooks');
const channels = require('diagnostics_channel');
const { scenario } = require('../scenario.js');

scenario('publish', (log) => {
  const channel = channels.channel('a');
  process.once('uncaughtException', (error) => log(error));
  log(channel.hasSubscribers, channel === channels.channel('a'));
  channel.subscribe(() => { throw new Error('subscriber'); });
  channels.subscribe('a', log);
  channel.publish({ n: 1 });
  log(channels.hasSubscribers('a'), channels.unsubscribe('a', log), channel.unsubscribe(log));
  log.attempt(() => channels.channel(1));
  log.attempt(() => channel.subscribe(1));
});
scenario('stores', (log) => {
  const storage = new AsyncLocalStorage();
  const channel = channels.channel('b');
  channel.bindStore(storage, (n) => n + 1);
  log(channel.runStores(1, (extra) => [storage.getStore(), extra], null, 'x'), channel.unbindStore(storage));
});
scenario('tracing', async (log) => {
  const tracing = channels.tracingChannel('c');
  const stages = ['start', 'end', 'asyncStart', 'asyncEnd', 'error'];
  const handlers = Object.fromEntries(stages.map((stage) => [stage, log.to(stage)]));
  tracing.subscribe(handlers);
  log(tracing.traceSync((n) => n * 2, { id: 1 }, null, 4));
  log(await tracing.tracePromise(async () => 5));
  await tracing.tracePromise(() => Promise.reject('no')).catch(log);
  await new Promise((resolve) => tracing.traceCallback((done) => setImmediate(done, null, 6), -1, {}, null, resolve));
  log(tracing.unsubscribe(handlers), tracing.hasSubscribers);
});

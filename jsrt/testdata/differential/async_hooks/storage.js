const { AsyncLocalStorage, AsyncResource, executionAsyncId } = require('async_hooks');
const storage = new AsyncLocalStorage();
const other = new AsyncLocalStorage({ defaultValue: 'default', name: 'other' });
const show = (label) => console.log(label, storage.getStore(), other.getStore());
process.on('unhandledRejection', () => show('rejection'));
process.on('uncaughtException', () => show('uncaught'));

const later = storage.run('a', () => {
  process.nextTick(show, 'tick');
  queueMicrotask(() => show('microtask'));
  Promise.resolve().then(() => show('then'));
  Promise.reject(new Error('lost'));
  storage.exit(show, 'exit');
  other.run('b', show, 'nested');
  return [AsyncLocalStorage.snapshot(), AsyncLocalStorage.bind(show), new AsyncResource('sample')];
});
show('outside');
later[0](show, 'snapshot');
later[1]('bound');
later[2].runInAsyncScope(() => show(executionAsyncId() === later[2].asyncId()));

storage.run('c', async () => {
  await new Promise((resolve) => setTimeout(resolve, 1));
  show('timer');
  await require('fs').promises.stat(__filename);
  show('io');
  await { then: (resolve) => resolve(show('inside a thenable')) };
  await (async () => ({ then: (resolve) => resolve(show('inside a returned thenable')) }))();
  show('after a thenable');
  other.enterWith('entered');
  setImmediate(() => {
    show('immediate');
    setImmediate(() => {
      storage.disable();
      show('disabled');
    });
    throw new Error('thrown');
  });
});

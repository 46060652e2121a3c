// A signal's listeners run in the context in which the first of them was added.
'use strict';
const { AsyncLocalStorage } = require('async_hooks');

const storage = new AsyncLocalStorage();
const keepAlive = setInterval(() => {}, 1000);
for (const store of ['first', 'second']) {
  storage.run(store, () => process.once('SIGUSR2', () => console.log(store, storage.getStore())));
}
process.once('SIGUSR2', () => clearInterval(keepAlive));
process.kill(process.pid, 'SIGUSR2');

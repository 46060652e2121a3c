process.on('uncaughtExceptionMonitor', (error, origin) => console.log('monitor', error.code, origin));
process.on('rejectionHandled', () => console.log('handled late'));
process.once('uncaughtException', () => {
  setImmediate(() => {
    lost.catch(() => {});
    setImmediate(() => {
      process.on('uncaughtException', () => {
        throw new Error('second');
      });
      throw new Error('first');
    });
  });
});
const lost = Promise.reject('not an error');

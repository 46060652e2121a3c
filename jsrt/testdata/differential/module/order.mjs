process.nextTick(() => console.log('tick'));
Promise.resolve().then(() => console.log('then'));
process.on('uncaughtException', (error) => console.log('caught', error.message));
setImmediate(() => console.log('immediate'));

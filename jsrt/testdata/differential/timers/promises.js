const { setTimeout, setImmediate, setInterval, scheduler } = require('timers/promises');
const failure = (promise) => promise.then(() => 'fulfilled', (error) => `${error.name} ${error.code} ${error.cause}`);
(async () => {
  console.log(await setTimeout(1, 'a'), await setImmediate('b'), await scheduler.wait(1), await scheduler.yield());
  const controller = new AbortController();
  const { signal } = controller;
  const waits = [setTimeout(60000, 0, { signal }), setImmediate(0, { signal }), setInterval(60000, 0, { signal }).next()];
  const results = Promise.all(waits.map(failure));
  controller.abort('why');
  console.log(await results);
  for (const options of [{ signal }, { signal: 1 }, { ref: 1 }, 'x', null]) console.log(await failure(setTimeout(1, 0, options)));
  let count = 0;
  for await (const value of setInterval(1, 'tick')) {
    console.log(value);
    if (++count === 3) break;
  }
  setTimeout(60000, 0, { ref: false }).then(() => console.log('never'));
})();

const async = require('async');

const double = (n, done) => setTimeout(done, 1, null, 2 * n);

async function main() {
  console.log(await async.mapLimit([1, 2, 3, 4], 2, double));
  console.log(await async.waterfall([async.constant(1), double, async (n) => n + 1]));
  console.log(await async.auto({ a: async () => 1, b: ['a', ({ a }, done) => double(a, done)] }));
  let tries = 0;
  console.log(await async.retry({ times: 5, interval: 1 }, (done) => done(++tries < 3 ? new Error() : null, tries)));
  const queue = async.priorityQueue((task, done) => setImmediate(() => done(console.log('task', task))), 1);
  [3, 1, 2].forEach((priority) => queue.push(priority, priority));
  await queue.drain();
  async.timeout((_done) => {}, 1)((error) => console.log(error.code));
}
main();

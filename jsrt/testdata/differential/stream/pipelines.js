const { Duplex, PassThrough, Readable, Stream, Transform, Writable, compose, finished, pipeline } = require('stream');
const consumers = require('stream/consumers');
const promises = require('stream/promises');
const { promisify } = require('util');
const { scenario } = require('../scenario.js');

const idle = () => new Readable({ read() {} });
const sink = (log) => new Writable({ objectMode: true, write: (chunk, _, done) => setImmediate(done, log(chunk)) });
const failing = () => new Transform({ transform: (_chunk, _encoding, done) => done(new Error('bad')) });
const upper = () => new Transform({ transform: (chunk, _, done) => done(null, String(chunk).toUpperCase()) });
async function* twice(source) {
  for await (const chunk of source) yield `${chunk}${chunk}`;
}
function filled(...chunks) {
  const stream = idle();
  for (const chunk of chunks) stream.push(chunk);
  return stream;
}

scenario('streams', (log) => {
  pipeline(log.events('a', filled('x', 'y', null)), log.events('b', upper()), log.events('c', sink(log)), log.to('done'));
});
scenario('failure in the middle', (log) => {
  pipeline(log.events('a', filled('x')), log.events('b', failing()), log.events('c', sink(log)), log.to('done'));
});
for (const victim of [0, 1, 2]) {
  scenario(`stage ${victim} closes early`, (log) => {
    const stages = [filled('x'), new PassThrough(), sink(log)].map((stage, i) => log.events(i, stage));
    pipeline(stages, log.to('done'));
    setImmediate(() => stages[victim].destroy());
  });
}
scenario('bad arguments', (log) => {
  log.attempt(() => pipeline(idle(), () => {}));
  log.attempt(() => pipeline(idle(), sink(log)));
  log.attempt(() => pipeline(() => 5, sink(log), () => {}));
  log.attempt(() => pipeline(idle(), () => 5, sink(log), () => {}));
  log.attempt(() => pipeline(idle(), () => 5, () => {}));
  log.attempt(() => pipeline(idle(), sink(log).destroy(), () => {}));
  log.attempt(() => finished(idle(), 'x'));
  log.attempt(() => finished(idle(), 'x', () => {}));
  log.attempt(() => finished({}, () => {}));
  log.attempt(() => Readable.from(5));
  log.attempt(() => compose());
});
scenario('functions', (log) => void pipeline(['a', 'b'], twice, upper(), consumers.text, log.to('done')));
scenario('generator throws', (log) => {
  async function* broken() {
    yield 'a';
    throw new Error('source');
  }
  pipeline(broken, sink(log), log.to('done'));
});
scenario('promises', async (log) => {
  const target = sink(log);
  log(await promises.pipeline(Readable.from(['a']), target, { end: false }), target.writableEnded);
  await promisify(pipeline)(Readable.from('bc'), target);
  log(await promises.finished(target, { cleanup: true }));
  const controller = new AbortController();
  setImmediate(() => controller.abort());
  await promises.pipeline(idle(), sink(log), { signal: controller.signal });
});
scenario('finished', (log) => {
  const duplex = new PassThrough().end('a');
  finished(duplex, { readable: false }, log.to('writable side'));
  finished(duplex, log.to('both'));
  finished(duplex, log.to('never'))();
  finished(idle(), { signal: AbortSignal.abort() }, log.to('aborted'));
  finished(idle().destroy(), log.to('destroyed'));
  const old = new Stream();
  finished(old, log.to('legacy'));
  setImmediate(() => duplex.resume() && old.emit('close'));
});
scenario('iteration', async (log) => {
  const source = Readable.from([1, Promise.resolve(2), 3, 4]);
  for await (const value of source.iterator({ destroyOnReturn: false })) if (log(value) || value === 2) break;
  for await (const value of source) if (!log(value)) break;
  log(source.destroyed, source.errored);
  const iterator = Readable.from([1, 2, 3])[Symbol.asyncIterator]();
  log(await Promise.all([1, 2, 3, 4].map(() => iterator.next())));
  for await (const value of idle().destroy()) log(value);
});
scenario('from closes its iterator', async (log) => {
  function* numbers() {
    try {
      for (let i = 0; ; i++) yield i;
    } finally {
      log('closed');
    }
  }
  log(await Readable.from(numbers()).drop(2).take(3).toArray());
  await new Promise(setImmediate);
  await Readable.from([1, null]).toArray();
});
scenario('operators', async (log) => {
  const numbers = () => Readable.from([1, 2, 3, 4]);
  log(await numbers().map(async (n) => n * 2, { concurrency: 2 }).filter((n) => n > 2).toArray());
  log(await numbers().flatMap((n) => (n % 2 ? [n, n] : numbers())).toArray());
  log(await numbers().reduce((a, b) => a + b), await numbers().reduce((a, b) => a + b, ''));
  log(await numbers().some((n) => n > 3), await numbers().every((n) => n > 3), await numbers().find((n) => n > 2));
  log(await numbers().forEach(log.bind(null, 'each')));
  log.attempt(() => numbers().map(1));
  log.attempt(() => numbers().map(String, { concurrency: 0 }));
  log.attempt(() => numbers().take(-1));
  await Readable.from([]).reduce(String).catch(log);
  await numbers().toArray({ signal: AbortSignal.abort() }).catch(log);
  await numbers().map(() => Promise.reject(new Error('mapper'))).toArray();
});
scenario('concurrency', async (log) => {
  let running = 0;
  const work = async (n) => {
    log(++running);
    await new Promise(setImmediate);
    running--;
    return n;
  };
  log(await Readable.from([1, 2, 3]).map(work, { concurrency: 3 }).toArray());
});
scenario('compose', async (log) => {
  log(await consumers.text(compose(upper(), twice).end('ab')));
  log(await Readable.from(['a']).compose(twice).toArray());
  await promises.finished(compose(upper(), async (source) => log(await consumers.text(source))).end('c'));
  await consumers.text(compose(upper(), failing()).end('d'));
});
scenario('Duplex.from', async (log) => {
  for (const body of ['ab', ['c'], Promise.resolve('d'), { readable: Readable.from('e') }, filled('f', null)]) {
    const duplex = Duplex.from(body);
    log(duplex.readable, duplex.writable, await consumers.text(duplex));
  }
  log(await Duplex.from(twice).end('g').toArray());
});
scenario('consumers', async (log) => {
  log(await consumers.json(Readable.from(['{"a"', Buffer.from(':1}')])), await consumers.buffer(filled('ab', null)));
  log((await consumers.arrayBuffer(Readable.from('abc'))).byteLength);
});

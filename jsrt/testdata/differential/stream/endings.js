// How streams that are joined together end, and in which async context they say so.
'use strict';
const { AsyncLocalStorage } = require('async_hooks');
const { Duplex, PassThrough, Readable, Stream, compose, duplexPair, finished, pipeline } = require('stream');
const { text } = require('stream/consumers');
const { scenario } = require('../scenario.js');

const idle = (options) => new Readable({ read() {}, ...options });

scenario('a last stage that returns early', (log) => {
  pipeline(idle(), async () => 'early', log);
});

scenario('compose finishes after its last stage', (log) => {
  const composed = compose(new PassThrough(), log.events('last', new PassThrough(), 'finish close'));
  log.events('whole', composed, 'finish close').resume().end('a');
});

scenario('compose refuses a missing stage', (log) => {
  try {
    compose(idle(), undefined);
  } catch (error) {
    log(error.code);
  }
});

scenario('a function as a sink', (log) => {
  const sink = Duplex.from(async () => {});
  log(sink.readable, sink.readableObjectMode, sink.writableObjectMode);
});

for (const error of [undefined, new Error('broken')]) {
  scenario(`one side of a pair destroyed with ${error}`, (log) => {
    const [near, far] = duplexPair();
    log.events('far', far).resume();
    log.events('near', near).destroy(error);
  });
}

scenario('destroyed while a failing construct runs', (log) => {
  idle({ construct: (done) => setImmediate(done, new Error('second')) })
    .on('error', (error) => log(error, ...error.errors))
    .destroy(new Error('first'));
});

scenario('return waits for an earlier next', async (log) => {
  const stream = idle();
  const iterator = stream[Symbol.asyncIterator]();
  setImmediate(() => stream.push('late'));
  const [first, last] = await Promise.all([iterator.next(), iterator.return()]);
  log(first.value, last.done, stream.destroyed);
});

scenario('take(0) closes its source', async (log) => {
  const source = log.events('source', Readable.from([1, 2, 3]), 'close');
  await source.take(0).toArray();
});

scenario('operators are not constructors', (log) => {
  log.attempt(() => new Readable.prototype.map(String));
});

scenario('text refuses objects', (log) => text(Readable.from([{}])).catch((error) => log(error.code)));

scenario('a bare Stream cleans up after pipe', (log) => {
  const source = new Stream();
  source.pipe(Object.assign(new Stream(), { end: log.to('end') }));
  log(source.listenerCount('end'));
  source.emit('end');
  log(source.eventNames());
});

scenario('finished keeps the context of its caller', (log) => {
  const storage = new AsyncLocalStorage();
  const stream = idle().resume();
  storage.run('caller', () => finished(stream, () => log(storage.getStore())));
  storage.run('pusher', () => stream.push(null));
});

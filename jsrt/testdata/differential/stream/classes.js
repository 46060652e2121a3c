const stream = require('stream');
const { inherits } = require('util');
const { scenario } = require('../scenario.js');
const { Duplex, PassThrough, Readable, Stream, Transform, Writable } = stream;

const idle = (options) => new Readable({ read() {}, ...options });
const sink = (log, options) => new Writable({ write: (chunk, encoding, done) => done(log(chunk, encoding)), ...options });

scenario('ES5 subclass', (log) => {
  function Upper() {
    Transform.call(this);
  }
  inherits(Upper, Transform);
  Upper.prototype._transform = (chunk, _, done) => done(null, String(chunk).toUpperCase());
  const upper = log.events('upper', new Upper(), 'data end finish close').end('abc');
  log([Stream, Readable, Writable, Duplex, PassThrough].map((Class) => upper instanceof Class));
  log([Readable, Writable, Duplex, Transform, PassThrough].map((Class) => Class() instanceof Class));
});
scenario('bad options', (log) => {
  for (const highWaterMark of [-1, 1.5, '5', NaN]) log.attempt(() => new Readable({ highWaterMark }));
  log.attempt(() => new Duplex({ writableHighWaterMark: -1 }));
  log.attempt(() => new Writable({ defaultEncoding: 'nope' }));
  log.attempt(() => stream.setDefaultHighWaterMark(false, -1));
  log.attempt(() => idle().read(2 ** 31));
});
scenario('marks', (log) => {
  for (const options of [{}, { readableObjectMode: true }, { highWaterMark: 0 }, { readableHighWaterMark: 0 }]) {
    for (const each of [new Duplex(options), new Transform(options)]) log(each.readableHighWaterMark, each.writableHighWaterMark);
  }
});
scenario('bad chunks', (log) => {
  for (const chunk of [null, undefined, 5, {}]) log.attempt(() => sink(log).write(chunk));
  log.attempt(() => sink(log).write('a', 'nope'));
  log.attempt(() => sink(log).setDefaultEncoding({}));
  log.events('r', idle()).push(5);
  log.events('w', sink(log)).pipe(sink(log));
});
scenario('missing methods', (log) => {
  log.events('r', new Readable()).read();
  log.attempt(() => new Writable().write('a'));
  log.attempt(() => new Transform().write('a'));
});
scenario('encodings', (log) => {
  const text = idle({ encoding: 'utf8' }).on('data', log);
  for (const byte of Buffer.from('é€')) text.push(Buffer.from([byte]));
  text.push('6869', 'hex');
  text.push(new Uint8Array([0xe2]));
  text.push(null);
  const late = idle();
  late.push('abcd');
  log(late.setEncoding('base64').read(2), late.readableEncoding);
  late.unshift('xyz');
  log(late.read());
  sink(log, { decodeStrings: false }).setDefaultEncoding('HEX').end('61');
  sink(log).end(new Uint16Array([0x6261]));
  sink(log, { objectMode: true }).end({ a: 1 });
});
scenario('callback called twice', (log) => {
  log.events('write', new Writable({ write: (_chunk, _encoding, done) => done() + done() })).write('a');
  log.events('final', sink(log, { final: (done) => done() + done() })).end();
  log.events('construct', idle({ construct: (done) => done() + done() }));
});
scenario('destroy', (log) => {
  log.events('swallows', idle({ destroy: (_, done) => done() })).destroy(new Error('a'), log.to('callback'));
  log.events('replaces', idle({ destroy: (_, done) => done(new Error('b')) })).destroy();
  const quiet = log.events('quiet', idle({ emitClose: false })).destroy(new Error('c'));
  log(quiet.destroyed, quiet.closed, quiet.errored, quiet.readableAborted, stream.isErrored(quiet));
  log(stream.isReadable(quiet), stream.isDisturbed(quiet), stream.isWritable(sink(log)));
  stream.destroy(log.events('helper', idle()));
});
scenario('one-sided duplex', (log) => {
  const duplex = log.events('d', new Duplex({ readable: false, write: (_chunk, _encoding, done) => done() })).end('a');
  log(duplex.readable, duplex.readableEnded);
  log.events('e', new Duplex({ writable: false })).write('a');
});
scenario('pipe to several', (log) => {
  const source = log.events('source', idle(), 'pause resume end');
  const slow = (name) => new Writable({ highWaterMark: 1, write: (chunk, _, done) => setImmediate(done, log(name, chunk)) });
  const [first, second] = [slow('first'), slow('second')];
  for (const each of [first, second, sink(log)]) source.pipe(log.events('sink', each, 'finish'));
  for (const chunk of ['a', 'b', 'c', null]) source.push(chunk);
  setImmediate(() => source.unpipe(second));
});
scenario('pipe leaves no listeners', (log) => {
  const [source, target] = [idle(), sink(log)];
  const counts = () => log([source, target].map((each) => each.eventNames().sort().map((type) => type + each.listenerCount(type))));
  source.pipe(target);
  source.pipe(target);
  source.unpipe(target);
  counts();
  source.unpipe();
  counts();
});
scenario('legacy streams', (log) => {
  const old = new Stream();
  old.pipe(log.events('sink', sink(log)));
  log.events('wrapped', new Readable().wrap(old), 'data end close');
  old.emit('data', 'a');
  old.emit('end');
  log(old.eventNames().length);
});
scenario('signal', (log) => {
  const controller = new AbortController();
  log.events('r', idle({ signal: controller.signal }));
  stream.addAbortSignal(controller.signal, log.events('w', sink(log)));
  controller.abort();
  log.attempt(() => stream.addAbortSignal('x', idle()));
  log.attempt(() => stream.addAbortSignal(controller.signal, 'x'));
});
scenario('captured rejection', (log) => {
  const source = log.events('r', idle({ captureRejections: true }));
  source.on('data', () => Promise.reject(new Error('late'))).push('a');
});
scenario('dispose', async (log) => {
  const source = log.events('r', idle());
  log(await source[Symbol.asyncDispose]());
});
scenario('duplexPair', (log) => {
  const [near, far] = stream.duplexPair();
  log.events('near', near, 'data end finish close').end('ping');
  log.events('far', far, 'data end finish close').end('pong');
});

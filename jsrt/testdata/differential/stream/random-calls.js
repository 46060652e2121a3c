// Seeded sequences of calls on each class of stream: every result and event must match, in order.
const { Duplex, Readable, Transform, Writable, finished } = require('stream');
const { picker, scenario } = require('../scenario.js');

const SEEDS = Number(process.argv[2] ?? 150);

function exercise(log, pick) {
  const when = (fn) => pick((f) => f(), (f) => f(), process.nextTick, setImmediate)(fn);
  const rarely = (value) => pick(value, ...Array(11).fill(undefined));
  const hook = (name) => (callback) => {
    log(name);
    when(() => callback(rarely(new Error(name))));
  };
  let reads = 0;
  const Class = pick(Readable, Readable, Writable, Duplex, Transform);
  const options = {
    highWaterMark: pick(0, 1, 4, 16),
    objectMode: pick(false, false, true),
    autoDestroy: pick(true, true, false),
    allowHalfOpen: pick(true, false),
    construct: pick(undefined, undefined, undefined, hook('construct')),
    final: pick(undefined, hook('final')),
  };
  if (Class === Transform) {
    options.transform = (chunk, _, callback) => when(() => callback(rarely(new Error('transform')), pick(chunk, null)));
    options.flush = pick(undefined, hook('flush'));
  } else {
    options.read = (size) => {
      log('_read', size);
      when(() => stream.push(reads++ > 3 ? null : pick('a', 'bcd', 'efghi')));
    };
    options.write = (chunk, encoding, callback) => hook(`_write ${chunk} ${encoding}`)(callback);
    options.writev = pick(undefined, (writes, callback) => hook(`_writev ${writes.length}`)(callback));
  }
  const stream = new Class(options);
  log.events(Class.name, stream, 'end finish prefinish drain pause resume error close');

  const sink = new Writable({ highWaterMark: 2, write: (chunk, _, callback) => hook(`sink ${chunk}`)(callback) });
  log.events('sink', sink, 'finish error close');
  const onReadable = () => log('readable', stream.read(pick(undefined, 2)));
  const reading = {
    read: () => stream.read(pick(undefined, 0, 1, 3, 20)),
    data: () => void stream.on('data', log.to('data')),
    readable: () => void stream.on('readable', onReadable),
    unlisten: () => void stream.off('readable', onReadable),
    pause: () => void stream.pause(),
    resume: () => void stream.resume(),
    push: () => stream.push(pick('p', 'qq', '', null)),
    unshift: () => stream.unshift('u'),
    pipe: () => void (stream._readableState.pipes.length > 0 ? stream.unpipe(sink) : stream.pipe(sink)),
    reading: () => [stream.readable, stream.readableFlowing, stream.readableLength, stream.isPaused()],
  };
  const writing = {
    write: () => stream.write(pick('w', 'xyz12'), pick(undefined, log.to('written'))),
    again: () => stream.write('vv', log.to('written again')),
    cork: () => stream.cork(),
    uncork: () => stream.uncork(),
    end: () => void stream.end(pick(undefined, 'e'), pick(undefined, log.to('ended'))),
    writing: () => [stream.writable, stream.writableLength, stream.writableNeedDrain, stream.writableFinished],
  };
  const calls = {
    ...(stream.read && reading),
    ...(stream.write && writing),
    finished: () => void finished(stream, log.to('finished')),
    destroy: () => void (pick(true, false, false) && stream.destroy(pick(undefined, new Error('boom')))),
  };
  (function step(left) {
    const name = pick(...Object.keys(calls));
    log(name, calls[name]());
    if (left > 0) when(() => step(left - 1));
  })(9);
}

for (let seed = 0; seed < SEEDS; seed++) scenario(`seed ${seed}`, (log) => exercise(log, picker(seed)));

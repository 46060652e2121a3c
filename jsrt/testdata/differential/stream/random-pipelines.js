// Seeded chains of streams that fail, close early or push back: every event must match, in order.
const { Readable, Transform, Writable, pipeline } = require('stream');
const { picker, scenario } = require('../scenario.js');

const SEEDS = Number(process.argv[2] ?? 100);

function exercise(log, pick) {
  const when = (fn) => pick((f) => f(), process.nextTick, setImmediate)(fn);
  const options = () => ({ highWaterMark: pick(1, 3, 100), objectMode: false, autoDestroy: pick(true, true, true, false) });
  const step = (stream, proceed) =>
    when(pick(() => stream.destroy(), () => stream.destroy(new Error('boom')), ...Array(25).fill(proceed)));
  let left = pick(0, 1, 4);
  const source = new Readable({ ...options(), read: () => step(source, () => source.push(left-- > 0 ? `c${left}` : null)) });
  const middles = Array.from({ length: pick(0, 1, 2) }, () => {
    const middle = new Transform({ ...options(), transform: (chunk, _, done) => step(middle, () => done(null, chunk)) });
    return middle;
  });
  const sink = new Writable({ ...options(), write: (chunk, _, done) => step(sink, () => done(log(chunk))) });
  pipeline([source, ...middles, sink].map((stage, i) => log.events(i, stage)), log.to('done'));
}

for (let seed = 0; seed < SEEDS; seed++) scenario(`seed ${seed}`, (log) => exercise(log, picker(seed)));

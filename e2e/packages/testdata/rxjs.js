const { EventEmitter } = require('events');
const { Readable } = require('stream');
const rx = require('rxjs');

const show = async (source) => console.log(await rx.lastValueFrom(source.pipe(rx.toArray())));

async function main() {
  await show(rx.interval(1).pipe(rx.take(5), rx.scan((sum, n) => sum + n), rx.bufferCount(2)));
  await show(rx.merge(rx.scheduled(['asap'], rx.asapScheduler), rx.scheduled(['queue'], rx.queueScheduler)));
  await show(rx.of(1, 2).pipe(rx.concatMap(async (n) => n * 10)));
  await show(rx.from(Readable.from(['a', 'b'])));
  await show(rx.NEVER.pipe(rx.timeout(1), rx.catchError((error) => rx.of(error.name))));
  const emitter = new EventEmitter();
  setImmediate(() => [1, 1, 2].forEach((n) => emitter.emit('n', n)));
  await show(rx.fromEvent(emitter, 'n').pipe(rx.distinctUntilChanged(), rx.take(2)));
}
main();

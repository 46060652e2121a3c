const timers = require('timers');
const { promisify } = require('util');
const code = (fn) => {
  try {
    fn();
  } catch (error) {
    return `${error.name} ${error.code}`;
  }
};
process.on('warning', (warning) => console.log(warning.name, warning.message));
for (const fn of [setTimeout, setInterval, setImmediate, queueMicrotask, process.nextTick]) {
  console.log(code(() => fn('text')), code(() => fn()));
}
for (const foreign of [undefined, null, {}, 'x', 12345]) clearTimeout(foreign);
console.log(timers.setTimeout === setTimeout, promisify(setTimeout) === timers.promises.setTimeout);

const never = () => console.log('never');
const unref = setTimeout(never, 60000);
console.log(unref.constructor.name, unref.hasRef(), unref.unref() === unref, unref.hasRef(), unref._idleTimeout);
clearTimeout(+setTimeout(never, 1));
clearInterval(`${setInterval(never, 1)}`);
setTimeout(never, 1).close();
setTimeout(never, 1)[Symbol.dispose]();
setImmediate(never)[Symbol.dispose]();
const cleared = setTimeout(never, 1);
clearTimeout(cleared);
cleared.refresh();
console.log(cleared._destroyed, process.getActiveResourcesInfo().includes('Timeout'));
for (const delay of [2 ** 31, -1, NaN]) clearTimeout(setTimeout(never, delay));
const tagged = setTimeout(never, 1);
const tag = Symbol('tag');
tagged[tag] = 1;
tagged.note = 2;
console.log(tagged[tag], tagged.note);
clearTimeout(tagged);

const immediate = setImmediate(
  function (a, b) {
    console.log(this === immediate, a, b, immediate.hasRef());
    let runs = 0;
    const again = setTimeout(function () {
      console.log('run', ++runs, this === again);
      if (runs === 1) again.refresh();
      else if (runs === 2) setImmediate(() => again.refresh());
      else setInterval(function () { console.log('interval'); clearInterval(this); }, 1.5);
    }, '2');
  },
  'a',
  'b',
);

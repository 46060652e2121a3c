const { Console } = require('console');
const { Writable } = require('stream');

console.log();
console.log('a', 1, -0, true, null, 2n, ['b'], '%s');
console.info('%s is %d%%', 'a', 5, 'more');
console.group('group');
console.log('two\nlines', { a: 1 });
console.groupEnd();
console.groupEnd();
console.count();
console.count('x');
console.countReset();
console.count();
console.dir({ a: { b: { c: 1 } } }, { depth: 0 });
console.table([{ a: 1, b: '漢字' }, { b: [1, 2, 3, 4], c: { x: 1, y: 2, z: 3 } }, 5]);
console.table({ row: { a: 1, b: 2 } }, ['b', 'z']);
console.table(new Map([['k', 1]]));
console.table(new Set([1]));
console.table('plain');

const stream = (name) =>
  new Writable({ write: (chunk, _, done) => done(console.log(name, JSON.stringify(`${chunk}`.replace(/[\d.]+m?s/, 'T')))) });
const own = new Console({ stdout: stream('out'), stderr: stream('err'), groupIndentation: 4, colorMode: true });
own.group();
own.log(1, 'a');
own.warn('w');
own.assert(false, 'no %s', 'luck');
own.assert(true);
own.time('t');
own.timeLog('t', 'so far');
own.timeEnd('t');

class Prefixed extends Console {
  log(...args) {
    super.log('>', ...args);
  }
}
const { log } = new Prefixed(stream('sub'));
log('a');
new Console(new Writable({ write: (_chunk, _encoding, done) => done(new Error('ignored')) })).log('a');
console.log(own instanceof Console, console instanceof Console, console.log.name);
try {
  new Console();
} catch (error) {
  console.log(error.code, error.message);
}

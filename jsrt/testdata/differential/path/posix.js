const path = require('path');
const { picker } = require('../scenario.js');

const pick = picker(1);
const random = () => Array.from({ length: pick(0, 1, 2, 3, 4, 6) }, () => pick('/', '/', '.', '..', 'a', 'b.js', 'é ')).join('');
for (let i = 0; i < 400; i++) {
  const [a, b] = [random(), random()];
  // Node's basename and parse contradict its own extname on these.
  if (/^\/+$|^\/\.\.\/*$/.test(a)) continue;
  const results = ['normalize', 'dirname', 'basename', 'extname', 'isAbsolute', 'parse'].map((name) => path[name](a));
  results.push(path.join(a, b), path.resolve('/x/y', a, b), path.relative(`/x/${a}`, `/x/${b}`), path.basename(a, '.js'));
  console.log(JSON.stringify([a, b, ...results, path.format(path.parse(a))]));
}
console.log(path.resolve() === process.cwd(), path.join(), path.format({ name: 'a', ext: 'js' }), require('path/posix') === path);
for (const name of ['join', 'resolve', 'dirname', 'relative', 'format']) {
  try {
    path[name](1);
  } catch (error) {
    console.log(error.code, error.message);
  }
}

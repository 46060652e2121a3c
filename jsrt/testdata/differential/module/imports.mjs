import fs, { readFileSync } from 'node:fs';
import { createRequire } from 'module';
import greet, * as counter from './files/counter.mjs';
import { count, increment, 'odd name' as odd } from './files/counter.mjs';
import { a } from './files/cycle-a.mjs';
import * as all from './files/all.mjs';
import common, { named } from './files/common.cjs';
import data from './files/data.json' with { type: 'json' };
import './files/slow.mjs';
import './files/quick.mjs';

const require = createRequire(import.meta.url);
increment();
console.log(count, counter.count, odd, greet(), a(), Object.keys(all), all.count, all.space === counter);
console.log(common, named, data, fs.readFileSync === readFileSync, typeof module, typeof __filename, this);
console.log(require('./files/counter.mjs').count, require('./files/common.cjs') === common);
console.log(import.meta.filename === process.argv[1], import.meta.resolve('./x y.js').endsWith('/module/x%20y.js'));
console.log(`a template
import nothing from "nowhere";
export { nothing };`);
console.log((await import('./files/counter.mjs')) === counter, await (async () => 'import("x")')());
for (const name of ['./files/absent.mjs', './files/wrong-name.mjs', './files/throws.mjs', './files/throws.mjs']) {
  await import(name).catch((error) => console.log(error.name, error.code));
}
await new Promise(() => {});

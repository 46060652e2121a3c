const attempt = (name) => {
  try {
    return require(name);
  } catch (error) {
    return error.code;
  }
};
console.log(attempt('./files/data'), attempt('./files/absent'), attempt('node:absent'), attempt('./files/slow.mjs'));
console.log(attempt('./files/counter.mjs').__esModule, attempt('./files/package'), this === exports, module.id);
const first = require('./files/common.cjs');
delete require.cache[require.resolve('./files/common.cjs')];
console.log(first === require('./files/common.cjs'), require('fs') === require('node:fs'));
Promise.all([import('./files/common.cjs'), import('./files/counter.mjs')]).then(([common, counter]) => {
  console.log(common.named, counter.increment === require('./files/counter.mjs').increment, 'import(');
});

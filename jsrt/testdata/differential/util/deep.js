// Nesting and sizes that must not bring the engine down.
const { inspect, isDeepStrictEqual } = require('util');

function chain(length) {
  let node = null;
  for (let i = 0; i < length; i++) node = { node };
  return node;
}
console.log(inspect(chain(2000), { depth: null }).startsWith('{\n  node: {'));
console.log(isDeepStrictEqual(chain(500), structuredClone(chain(500))), isDeepStrictEqual(chain(500), chain(501)));
console.log(inspect(new Uint8Array(1e6), { maxArrayLength: 1 }), inspect('é'.repeat(1e6)).length);
console.log(isDeepStrictEqual(Buffer.alloc(1e6), Buffer.alloc(1e6)));
console.log(isDeepStrictEqual(Buffer.alloc(1), Object.assign(Buffer.alloc(1), { extra: 1 })));

const assert = require('assert');

function report(fn) {
  try {
    fn();
    console.log('passed');
  } catch (error) {
    console.log(error.name, error.code, error.operator, error.generatedMessage, JSON.stringify(error.message));
  }
}

const ring = () => {
  const node = {};
  return Object.assign(node, { node });
};
const samples = () => [
  ...[0, -0, '0', NaN, null, undefined, {}, [], [0], ['0'], new Array(1), [undefined], { 0: 0 }, { a: 1, b: [1, 2] }],
  ...[{ b: [2] }, { [Symbol.for('s')]: 1 }, Object.create(null), new Date(0), new Date(1), /a/, /a/g, Object(1), Object(2)],
  ...[new Set([0]), new Set(['0']), new Set([{}, { a: 1 }]), new Set([{ a: 1 }, {}]), new Map([[{}, 1]]), new Map([[{}, '1']])],
  ...[new Error('a'), new Error('b'), new TypeError('a'), new Error('a', { cause: 1 }), ring(), new WeakMap()],
  ...[new Uint8Array(1), Buffer.alloc(1), new Int8Array(1), new ArrayBuffer(1), new ArrayBuffer(2)],
];
for (const method of ['equal', 'deepEqual', 'deepStrictEqual']) {
  const refusal = new Error('differs');
  const holds = (a, b) => {
    try {
      assert[method](a, b, refusal);
      return true;
    } catch {
      return false;
    }
  };
  const others = samples();
  samples().forEach((a, i) => console.log(method, i, others.flatMap((b, j) => (holds(a, b) ? j : [])).join()));
}

report(() => assert.strictEqual(1, 2));
report(() => assert.strictEqual('a', 'b'));
report(() => assert.strictEqual(undefined, 'something long'));
report(() => assert.strictEqual({}, {}));
report(() => assert.strictEqual({ a: 1 }, { a: 2 }));
report(() => assert.strictEqual(1));
report(() => assert.notStrictEqual(1, 1));
report(() => assert.deepStrictEqual({ a: 1, b: [1, 2] }, { a: 1, b: [1, 3], c: 4 }));
report(() => assert.notDeepStrictEqual({ a: 1 }, { a: 1 }));
report(() => assert.deepEqual([1], [2]));
report(() => assert.equal(1, 2));
report(() => assert.notEqual(1, '1'));
report(() => assert.strict.equal(1, '1'));
report(() => assert.partialDeepStrictEqual({ a: 1, b: [1, 2, 3] }, { b: [1, 3] }));
report(() => assert.partialDeepStrictEqual({ a: 1 }, { a: 2 }, new Error('differs')));
report(() => assert(0, 'mine'));
report(() => assert.ok());
report(() => assert.fail());
report(() => assert.ifError(new Error('e')));
report(() => assert.match('a', /b/));
report(() => assert.doesNotMatch('a', /a/));
report(() => assert.match('a', 'a'));

const thrower = () => {
  throw Object.assign(new TypeError('wrong'), { code: 'E' });
};
for (const expected of [TypeError, RangeError, /wrong/, /right/, { code: 'E', message: /wr/ }, () => true, () => 0, {}, 5]) {
  report(() => assert.throws(thrower, expected));
}
report(() => assert.throws(thrower, { code: 'F' }, 'mine'));
report(() => assert.throws(() => {}, TypeError, 'mine'));
report(() => assert.doesNotThrow(thrower));
report(() => assert.doesNotThrow(thrower, RangeError));

(async () => {
  for (const subject of [async () => thrower(), async () => {}, thrower, () => 1, 1]) {
    for (const method of ['rejects', 'doesNotReject']) {
      console.log(await assert[method](subject).catch((error) => `${error.code} ${error.message}`));
    }
  }
})();

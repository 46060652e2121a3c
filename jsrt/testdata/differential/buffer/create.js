const { show, showCodes } = require('../outcome.js');
const { isAscii, isUtf8 } = require('buffer');

const store = Uint8Array.of(1, 2, 3, 4, 5, 6).buffer;
show(
  () => [Buffer.from([1, 257, -1, 1.5, '7']), Buffer.from(Uint16Array.of(1, 258)), Buffer.of(1, 2)],
  () => [Buffer.from(store), Buffer.from(store, 2), Buffer.from(store, 1, 2), Buffer.from(store, 1, -1)],
  () => Buffer.from(store, 7),
  () => Buffer.from(store, 1, 6),
  () => [Buffer.from(new String('a')), Buffer.from({ length: 2, 0: 9 }), Buffer.from({ type: 'Buffer', data: [1] })],
  () => Buffer.from({ [Symbol.toPrimitive]: () => 'x' }),
  () => Buffer.from(5),
  () => Buffer.from(null),
  () => Buffer.from({}),
  () => Buffer.from('a', 'nope'),
  () => [Buffer.alloc(3), Buffer.alloc(5, 'ab'), Buffer.alloc(3, 258), Buffer.alloc(4, 'ff01', 'hex'), Buffer.alloc(1.9)],
  () => Buffer.alloc('3'),
  () => Buffer.alloc(2, 'zz', 'hex'),
  () => [Buffer.concat([]), Buffer.concat([Buffer.of(1), Uint8Array.of(2)]), Buffer.concat([Buffer.of(1, 2)], 1)],
  () => Buffer.concat([Buffer.of(1)], 3),
  () => Buffer.concat([Buffer.of(1), 'a']),
  () => Buffer.concat('a'),
  () => Buffer.copyBytesFrom(Uint16Array.of(1, 2, 3), 1, 1),
  () => [Buffer.isBuffer(Buffer.of()), Buffer.isBuffer(new Uint8Array()), Buffer.of() instanceof Uint8Array],
  () => ['utf8', 'UTF-8', 'ucs2', 'binary', '', 'x', undefined].map(Buffer.isEncoding),
  () => [Buffer.byteLength('é€😀'), Buffer.byteLength('aGk=', 'base64'), Buffer.byteLength(store)],
  () => Buffer.byteLength(1),
  () => [Buffer.of(1, 2).map((n) => n * 2), Buffer.of(1, 2).filter((n) => n > 1), [...Buffer.of(1, 2).entries()]],
  () => [JSON.stringify(Buffer.of(1, 2)), `${Buffer.from('hi')}`, Object.prototype.toString.call(Buffer.of())],
  () => [isUtf8(Buffer.from('é')), isUtf8(Buffer.of(0xc3)), isAscii(Buffer.from('é')), isAscii(store)],
  () => [btoa('é1'), atob(' 6T E= '), atob('')],
  () => atob('a'),
  () => atob('a*=='),
  () => btoa('€'),
  () => {
    const whole = Buffer.from('abcdef');
    const copy = Buffer.from(whole);
    whole.slice(1, -1).subarray(1)[0] = 0x21;
    return [whole, copy, whole.slice(-2), whole.slice(4, 2), whole.slice(2).byteOffset - whole.byteOffset];
  },
);
showCodes(
  () => Buffer.alloc(-1),
  () => Buffer.alloc(NaN),
  () => Buffer.allocUnsafe(2 ** 53),
);
console.log(Buffer.of(), Buffer.from('hi'), Buffer.alloc(52), { nested: Buffer.of(1) });

const { show } = require('../outcome.js');

const text = () => Buffer.from('abcabcé');
for (const method of ['indexOf', 'lastIndexOf', 'includes']) {
  for (const needle of ['bc', '', 'é', 'x', 98, 98 + 256, Buffer.from('ca')]) {
    show(() => [undefined, 0, 2, -3, -99, 99, null, 1.9].map((from) => text()[method](needle, from)));
  }
}
show(
  () => [text().indexOf('6263', 'hex'), Buffer.from('\u6100\u0000a', 'utf16le').indexOf('a', 0, 'utf16le')],
  () => text().indexOf({}),
  () => [text().equals(text()), text().equals(Buffer.of()), Buffer.compare(Buffer.of(1), Buffer.of(1, 0))],
  () => [text().compare(text(), 0, 3, 3, 6), text().compare(text(), 1), text().compare(Buffer.of())],
  () => text().compare(text(), 0, 99),
  () => text().equals('a'),
  () => [text().fill('xy', 1, 6), text().fill(0, 2), text().fill(''), text().fill(Buffer.of(1, 2)), text().fill(true)],
  () => text().fill('00ff', 'hex'),
  () => text().fill(1, 0, 99),
  () => [text().swap16(), text().swap32(), text().swap64()],
  () => Buffer.of(1).swap16(),
  ...[[], [2], [1, 3], [0, 1, 2], [9], [0, 3, 1], [-1], [0, 99]].map((bounds) => () => {
    const target = Buffer.alloc(4);
    return [text().copy(target, ...bounds), target];
  }),
  () => {
    const bytes = text();
    return [bytes.copy(bytes, 1), bytes];
  },
);

const bytes = Buffer.from('fe01807fc0ff00aa55', 'hex');
const kinds = ['Int16', 'UInt16', 'Uint32', 'Int32', 'Float', 'Double', 'BigInt64', 'BigUInt64'];
for (const kind of ['Int8', 'UInt8', ...kinds.flatMap((name) => [`${name}LE`, `${name}BE`])]) {
  const number = kind.startsWith('Big') ? BigInt : Number;
  show(
    ...[undefined, 1, 9, -1, 0.5, '0'].map((offset) => () => bytes[`read${kind}`](offset)),
    ...[100, -100, 2 ** 31, 2 ** 64].map((value) => () => {
      const target = Buffer.alloc(9);
      return [target[`write${kind}`](number(value), 1), target];
    }),
  );
}
for (const kind of ['IntLE', 'IntBE', 'UIntLE', 'UIntBE']) {
  for (const size of [1, 3, 6, 7]) {
    const target = Buffer.alloc(7);
    show(
      () => bytes[`read${kind}`](0, size),
      () => [target[`write${kind}`](-2, 1, size), target],
    );
  }
}
show(() => Buffer.of(1).readInt16LE());

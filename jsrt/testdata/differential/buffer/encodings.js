const { seeded, show } = require('../outcome.js');

const encodings = ['utf8', 'utf16le', 'latin1', 'ascii', 'hex', 'base64', 'base64url'];
const texts = ['', 'plain', 'é€😀', '\ud800x', '0aFf', '0a1', '0g11', 'aGk', 'aGk=', 'a G\nk-_', 'aGk=aGk=', 'a'];
for (const encoding of encodings) {
  show(
    () => texts.map((text) => Buffer.from(text, encoding)),
    () => texts.map((text) => Buffer.byteLength(text, encoding)),
    () => [0, 1, 2, 3, 4, 5, 6].map((size) => Buffer.alloc(size).write('é€😀', encoding === 'hex' ? 'utf8' : encoding)),
  );
}

const random = seeded(7);
const awkward = [0x41, 0x80, 0x9f, 0xa0, 0xbf, 0xc0, 0xc3, 0xe0, 0xe2, 0xed, 0xf0, 0xf4, 0xff, 0xd8, 0];
for (let i = 0; i < 150; i++) {
  const bytes = Buffer.from(Array.from({ length: random(9) }, () => awkward[random(awkward.length)]));
  show(() => encodings.map((encoding) => bytes.toString(encoding)));
}

const letters = Buffer.from('abcdef');
show(
  () => [[2], [2, 4], [-1, 2], [4, 2], [9], [NaN, 2], ['1', '3'], [0, null]].map((at) => letters.toString('utf8', ...at)),
  () => letters.toString('nope'),
  () => [letters.write('XY', 5), letters.write('XYZ', 1, 2), letters.write('21', 0, 'hex'), letters],
  () => letters.write('x', 7),
  () => letters.write('x', 'nope'),
);

const querystring = require('querystring');
const { show } = require('../outcome.js');

const queries = ['', 'a', 'a=', '=b', 'a=1&a=2&a=3', '&&a=1&', 'a=b=c', 'a+b=c+%2B', '%C3%A9=%zz%4', 'a=%ff', '__proto__=1', '?é=€', 5];
show(
  ...queries.map((query) => () => querystring.parse(query)),
  () => Object.getPrototypeOf(querystring.parse('a')),
  () => querystring.parse('a::1;;b::2', ';;', '::'),
  () => [2, 0].map((maxKeys) => querystring.parse('a&b&c', null, null, { maxKeys })),
  () => Object.keys(querystring.parse(Array.from({ length: 1500 }, (_, i) => i).join('&'))).length,
  () => querystring.parse('a+b=%41', null, null, { decodeURIComponent: (text) => `<${text}>` }),
  () => querystring.stringify({ 'a b': 'é&', list: [1, true, null], none: [], u: undefined, o: {}, n: NaN, big: 1n }),
  () => [querystring.stringify({ a: 1, b: [2, 3] }, ';', ':'), querystring.stringify(null)],
  () => querystring.stringify({ a: 'b' }, null, null, { encodeURIComponent: (text) => text.toUpperCase() }),
  () => [querystring.escape("a b!'()*~é"), querystring.unescape('a+b%20%C3%A9%')],
  () => querystring.escape('\ud800'),
);

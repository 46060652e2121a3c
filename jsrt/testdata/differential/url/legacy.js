const url = require('url');
const { show } = require('../outcome.js');

const inputs = [
  '',
  '*',
  '/',
  '/a/b?c=1&c=2#d',
  '/a b\\c?d\\e',
  '/a"b?c{d}',
  '//a.example/b',
  '//u:p@a.example/b',
  '?q',
  '#h',
  '/p?',
  'a/b',
  ' HTTP://User:P%40ss@A.Example:8080/P?Q#H ',
  'http://a.example',
  'http://a.example:?q',
  'http://a.example\\b',
  'http://a.example;b/c',
  'http://[::1]:80/a',
  'http://bücher.example/é',
  'http:/a',
  'https:///a',
  'file:///etc/hosts',
  'mailto:a@b.example?s=1',
  'localhost:3000/a',
  'postgres://u:p@db:5432/name?ssl=true',
  'redis://db',
  'javascript:alert("a b")',
  'http://a@b@c.example/',
  5,
];
show(
  ...inputs.map((input) => () => url.parse(input)),
  () => ['/a?b=1&b=2', '/a'].map((input) => url.parse(input, true)),
  () => url.parse('//a.example/b', false, true),
  () => new url.Url(),
  ...[
    { protocol: 'https', hostname: 'a.example', port: 8, pathname: 'p#?', query: { a: [1, 2] }, hash: 'h' },
    { protocol: 'http:', host: 'h:1', hostname: 'ignored', auth: 'a b:c', search: 'x#', query: { no: 1 } },
    { hostname: '::1', slashes: true },
    { protocol: 'mailto', auth: 'a', host: 'b.example' },
    { protocol: 'file', pathname: '/a' },
    { pathname: '/a', query: 'text' },
    'http://a.example?b c',
    null,
  ].map((object) => () => url.format(object)),
);

const references = ['', 'g', './g', 'g/', '/g', '//g', '?y', '#s', '.', '..', '../g', '../../../g', 'https://o.example', 'g?y#s'];
for (const base of ['http://u@a.example/b/c/d?q#f', 'http://a.example', '/one/two/three', 'one/two', 'file:///a/b']) {
  for (const reference of references) show(() => [base, reference, url.resolve(base, reference)]);
}

const url = require('url');
const { show } = require('../outcome.js');

const parts = (u) => [u.href, u.origin, u.protocol, u.username, u.password, u.host, u.hostname, u.port, u.pathname, u.search, u.hash];
const inputs = [
  'https://u:p%40@Example.COM:443/a/../b c?x=é y#h h',
  'http://[::1]:8080',
  'http://0x7f.1/',
  'http://bücher.example/\\a',
  ' \thttp://a.example/\n?#',
  'file:///tmp/a%20b',
  'mailto:a@b.example',
  'data:text/plain,hi',
  'custom://h:1/p',
  'blob:https://a.example/id',
  'http://a.example/%zz?%',
  'http://',
  'http://a b/',
  'http://a.example:99999',
  '/relative',
  '',
];
show(
  ...inputs.map((input) => () => parts(new URL(input))),
  ...['', '..', '?q', '#f', '//other.example', '/x', 'y/./z', 'ws:h'].map((ref) => () => new URL(ref, 'http://a.example/b/c?d#e')),
  () => new URL('a', 'not a base'),
  () => new URL('http://a.example', ''),
  () => [URL.canParse('x'), URL.canParse('x', 'http://a.example'), URL.parse('x'), url.URL === URL],
);

const changes = {
  protocol: ['https', 'custom', ''],
  username: ['a b', ''],
  password: [':@'],
  host: ['b.example:81', 'b.example', ''],
  hostname: ['B.example', 'a b'],
  port: [80, '81x', 'x', '', 70000],
  pathname: ['a b/?#', ''],
  search: ['a b', '?', '', '?x=#'],
  hash: ['a b', '#', ''],
  href: ['ws://c.example?k=v', 'bad'],
};
for (const [part, values] of Object.entries(changes)) {
  for (const value of values) {
    const u = new URL('http://u@a.example:8080/p?q=1#h');
    const { searchParams } = u;
    show(() => [Object.assign(u, { [part]: value }), [...searchParams]]);
  }
}

const linked = new URL('http://a.example/?b=2&a=1&b=~+%20#h');
const params = linked.searchParams;
show(
  () => [params.size, params.get('b'), params.get('x'), params.getAll('b'), params.has('a', '2'), linked.href],
  () => [params.append('é', "*!'"), params.sort(), linked.href],
  () => [params.set('b', 3), params.delete('a'), linked.search, [...params.keys()], [...params.values()]],
  () => [params.delete('b', '3'), params.delete('é'), linked.href],
  () => [{ a: 1, b: [2, 3] }, [['a', 'b']], new Map([[1, 2]]), '??a', undefined].map((s) => `${new URLSearchParams(s)}`),
  () => new URLSearchParams([['a']]),
  () => params.append('a'),
  () => params.get(),
  () => ['/tmp/a b#?%\\é\n[~]^|', '/tmp/dir/', '/'].map(url.pathToFileURL),
  ...['file:///a%20b/%C3%A9', 'file://localhost/a', 'file://h/a', 'file:///a%2Fb', 'http://a', 1].map((u) => () => url.fileURLToPath(u)),
  () => url.urlToHttpOptions(new URL('https://a%20b:c@[::1]:8/p?q#h')),
  () => url.format(new URL('https://a:b@bücher.example/?q#h'), { auth: false, fragment: false, unicode: true }),
  () => [url.domainToASCII('bücher.example'), url.domainToUnicode('xn--bcher-kva.example'), url.domainToASCII('a b')],
);
console.log(new URL('https://a.example/p?x=1&y=2'), new URLSearchParams());

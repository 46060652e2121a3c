const { AsyncLocalStorage } = require('async_hooks');
const http = require('http');
const zlib = require('zlib');
const { event, listen, run, show, text, throws } = require('../net/support/scenario.js');

const CODINGS = { gzip: zlib.gzipSync, deflate: zlib.deflateSync, br: zlib.brotliCompressSync };
let begun;
const server = http.createServer(async (req, res) => {
  const [, route, value] = req.url.split('/');
  const headers = { ...req.headers, host: 'H' };
  const body = await text(req);
  if (route === 'redirect') res.writeHead(Number(value), { location: '/echo' }).end();
  else if (route === 'loop') res.writeHead(302, { location: '/loop' }).end();
  else if (route === 'coded') res.setHeader('content-encoding', value).end(CODINGS[value]('squeezed'));
  else if (route === 'cookies') res.writeHead(418, { 'set-cookie': ['a=1', 'b=2'], x: ['1', '2'] }).end();
  else if (route === 'big') res.end(Buffer.alloc(4 << 20));
  else if (route === 'begun') (begun = res).write('first');
  else if (route !== 'silent') res.end(JSON.stringify([req.method, Object.entries(headers).sort(), body]));
});
const failure = (promise) => promise.catch((error) => [error.name, error.message, error.cause?.code ?? error.cause?.message]);
let base;

run({
  async requests() {
    base = `http://127.0.0.1:${(await listen(server)).port}`;
    const bodies = ['é', new URLSearchParams({ a: 'b c' }), new Uint8Array([65]), null];
    for (const body of bodies) show(await (await fetch(`${base}/echo`, { method: 'post', body })).json());
    show(await (await fetch(new Request(`${base}/echo`, { headers: [['X-A', ' 1 ']] }))).json());
  },
  async responses() {
    const response = await fetch(`${base}/cookies#part`);
    const { status, statusText, ok, type, url, headers } = response;
    show(status, statusText, ok, type, url.replace(base, ''), headers.getSetCookie(), headers.get('X'), [...headers.keys()]);
    throws(() => headers.set('a', 'b'));
    show(await response.clone().text(), response.bodyUsed, await response.text(), await failure(response.text()));
    for (const coding of Object.keys(CODINGS)) show(await (await fetch(`${base}/coded/${coding}`)).text());
    show((await (await fetch(`${base}/big`)).arrayBuffer()).byteLength, (await fetch(base, { method: 'HEAD' })).body);
    let size = 0;
    for await (const chunk of (await fetch(`${base}/big`)).body) size += chunk.length;
    show(size);
  },
  async redirects() {
    for (const status of [301, 303, 307]) {
      const response = await fetch(`${base}/redirect/${status}`, { method: 'POST', body: 'x' });
      show(response.redirected, response.url.replace(base, ''), await response.json());
    }
    show((await fetch(`${base}/redirect/302`, { redirect: 'manual' })).status);
    show(await failure(fetch(`${base}/redirect/302`, { redirect: 'error' })), await failure(fetch(`${base}/loop`)));
  },
  async aborting() {
    show(await failure(fetch(`${base}/silent`, { signal: AbortSignal.timeout(10) })));
    const controller = new AbortController();
    const reader = (await fetch(`${base}/begun`, { signal: controller.signal })).body.getReader();
    show(Buffer.from((await reader.read()).value).toString());
    const pending = failure(reader.read());
    controller.abort();
    show(await pending);

    // Nobody is reading this body, and still the server sees the abort.
    const unread = new AbortController();
    await fetch(`${base}/begun`, { signal: unread.signal });
    unread.abort();
    await event(begun, 'close');
  },
  async context() {
    const storage = new AsyncLocalStorage();
    const ask = (id) => storage.run(id, () => fetch(base).then((response) => response.text().then(() => storage.getStore())));
    show(await Promise.all([1, 2, 3].map(ask)));
  },
  async failures() {
    const response = await fetch(`${base}/begun`);
    server.close().closeAllConnections();
    await event(server, 'close');
    show(await failure(response.text()));
    const closed = http.createServer();
    const { port } = await listen(closed);
    closed.close();
    show(await failure(fetch(`http://127.0.0.1:${port}/`)), await failure(fetch('nonsense')));
    show(await failure(fetch(base, { body: 'x' })));
  },
  async objects() {
    const response = Response.json({ a: 1 }, { status: 201 });
    show([...response.headers], await response.json(), Response.error().type, Response.redirect(base, 301).status);
    throws(() => new Response('x', { status: 99 }));
    throws(() => new Headers({ 'a b': 1 }));
    throws(() => new Headers().set('a', 'b\nc'));
    const request = new Request(base, { method: 'PUT', body: 'x' });
    show(await request.clone().text(), await new Request(request).text(), request.bodyUsed);
  },
});

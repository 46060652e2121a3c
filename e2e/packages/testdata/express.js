const { AsyncLocalStorage } = require('node:async_hooks');
const path = require('node:path');
const { Readable } = require('node:stream');
const { setTimeout: sleep } = require('node:timers/promises');
const express = require('express');

const files = path.join(__dirname, 'public');
const requestId = new AsyncLocalStorage();
const app = express();
app.set('env', 'production'); // Otherwise error pages hold stacks, which differ between engines.
app.set('trust proxy', 'loopback');

app.use(express.json({ limit: '200kb' }), express.urlencoded({ extended: true }), express.text(), express.raw());
app.use((req, _res, next) => requestId.run(req.get('x-id'), next));
app.use('/static', express.static(files, { maxAge: '1h' }));

app.get('/', (_req, res) => res.send('héllo'));
app.get('/users/:id{/:part}', (req, res) => res.json({ params: req.params, query: req.query }));
app.get('/tree/*rest', (req, res) => res.json(req.params));
app.get('/client', (req, res) => res.json([req.ip, req.protocol, req.hostname, req.xhr, req.accepts('json', 'html')]));
app.all('/body', async (req, res) => {
  await sleep(1);
  res.status(201).json({ body: req.body, id: requestId.getStore() });
});
app.get('/cookie', (_req, res) => res.cookie('a', 'b c', { httpOnly: true }).cookie('d', { e: 1 }).sendStatus(204));
app.get('/format', (_req, res) => res.format({ text: () => res.send('text'), json: () => res.jsonp({ a: 1 }) }));
app.get('/moved', (_req, res) => res.redirect(301, '/users/ü?x=1'));
app.get('/download', (_req, res) => res.download('fox.txt', 'füchse.txt', { root: files }));
app.get('/stream', (_req, res) => Readable.from(['one', 'two']).pipe(res.type('txt')));
app.get('/throws', () => {
  throw new Error('hidden');
});
app.get('/rejects', async () => {
  await sleep(1);
  throw Object.assign(new Error('shown'), { status: 418, mine: true });
});

const router = express.Router();
router.route('/item').get((req, res) => res.json([req.baseUrl, req.originalUrl]));
app.use('/api', router);
app.use((error, _req, res, next) => (error.mine ? res.status(error.status).json({ error: error.message }) : next(error)));

const server = app.listen(0, '127.0.0.1', () => console.log(server.address().port));

// The soak's workload, for both engines: an HTTP service with timers and promises, that stalls when asked.
const http = require('http');

// It counts CPU time, so that the stall is this function's fault even when the machine is busy.
function plantedStall(ms) {
  const start = process.cpuUsage();
  while (process.cpuUsage(start).user < ms * 1000) {
    for (let i = 0; i < 10000; i++) Math.random();
  }
}

async function loadItems() {
  await new Promise((resolve) => setImmediate(resolve));
  return { items: [1, 2, 3].map((id) => ({ id })) };
}

async function onRequest(request, response) {
  const [, action, argument] = request.url.split('/');
  if (action === 'stall') plantedStall(Number(argument));
  if (action === 'quit') setTimeout(() => process.exit(0), 50);
  response.end(JSON.stringify(await loadItems()));
}

setInterval(loadItems, 20);

const server = http.createServer(onRequest).listen(0, '127.0.0.1', () => {
  console.log(`serving ${process.pid} ${server.address().port}`);
});

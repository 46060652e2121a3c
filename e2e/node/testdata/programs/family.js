// Five loops: this one, two cluster workers, a child process and a worker thread.
const cluster = require('cluster');
const { Worker, isMainThread } = require('worker_threads');
setInterval(() => {}, 1000);
process.on('disconnect', () => process.exit());
if (cluster.isPrimary && isMainThread && process.argv[2] !== 'child') {
  cluster.fork();
  cluster.fork();
  require('child_process').fork(__filename, ['child']);
  const worker = new Worker(__filename);
  process.on('SIGUSR2', () => worker.terminate());
}

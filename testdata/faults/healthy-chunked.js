// cause: none. A second of work, cut into slices with a poll between them.
async function reindex(end) {
  while (Date.now() < end) {
    for (const slice = Date.now() + 5; Date.now() < slice;);
    await new Promise((resolve) => setImmediate(resolve));
  }
}
setTimeout(() => reindex(Date.now() + 1000), 100);

// cause: javascript. The callback is a bound function, which has no location of its own.
const cache = {
  ms: 600,
  evict() {
    for (const end = Date.now() + this.ms; Date.now() < end;); // CULPRIT
  },
};
setTimeout(cache.evict.bind(cache), 300);

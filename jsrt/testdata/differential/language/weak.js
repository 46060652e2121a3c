const target = {};
const token = {};
const registry = new FinalizationRegistry(() => {});
registry.register(target, 'held', token);
console.log(new WeakRef(target).deref() === target, registry.unregister(token), registry.unregister(token));

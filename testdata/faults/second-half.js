// cause: javascript. A short block comes first; the blame goes to where most of the time went.
function prepare() { for (const end = Date.now() + 30; Date.now() < end;); }
function transform() { for (const end = Date.now() + 570; Date.now() < end;); } // CULPRIT
setTimeout(prepare, 300);
setTimeout(transform, 300);

// Stalls every two seconds in guilty. In between, innocent takes about as much time in short calls.
setInterval(function guilty() {
  for (const end = Date.now() + 300; Date.now() < end; );
}, 2000);

setInterval(function innocent() {
  for (const end = Date.now() + 5; Date.now() < end; );
}, 30);

/** Returns the Go half of a built-in module. Only built-in files can see this function. */
declare function binding(name: string): any;

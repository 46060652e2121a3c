// Command gojanodejs runs a script on goja_nodejs's event loop, as a peer for the benchmarks.
package main

import (
	"log"
	"os"

	"github.com/dop251/goja"
	"github.com/dop251/goja_nodejs/eventloop"
)

func main() {
	source, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	eventloop.NewEventLoop().Run(func(vm *goja.Runtime) {
		if err := vm.Set("process", map[string]any{"argv": os.Args}); err != nil {
			log.Fatal(err)
		}
		if _, err := vm.RunScript(os.Args[1], "(function () {"+string(source)+"\n})()"); err != nil {
			log.Fatal(err)
		}
	})
}

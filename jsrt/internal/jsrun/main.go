// Command jsrun runs a script on the built-in loop without tracing it. Tests compare it with Node.
package main

import (
	"flag"
	"fmt"
	"os"

	"github.com/loopscope/loopscope/jsrt"
)

func main() {
	model := flag.String("semantics", "node", "the loop model: node, node10 or browser")
	flag.Parse()
	semantics, err := jsrt.ParseSemantics(*model)
	if err != nil || flag.NArg() == 0 {
		fmt.Fprintln(os.Stderr, "usage: jsrun [-semantics node|node10|browser] FILE [ARG...]")
		os.Exit(2)
	}
	os.Exit(jsrt.Run(jsrt.Config{File: flag.Arg(0), Args: flag.Args()[1:], Semantics: semantics, RunArgs: []string{"-semantics", *model}}))
}

package main

import (
	"errors"
	"os"
	"runtime/debug"
	"strconv"

	"github.com/loopscope/loopscope/agent"
	"github.com/loopscope/loopscope/instrument"
	"github.com/loopscope/loopscope/jsrt"
)

// runScript is the whole life of a script's own process. See [agent.ScriptArgument] for its arguments.
func runScript(args []string) int {
	if len(args) < 3 {
		complain(errors.New("this argument is for loopscope's own use; use loopscope run FILE"))
		return exitUsage
	}
	semantics, semanticsErr := jsrt.ParseSemantics(args[0])
	limit, limitErr := strconv.ParseInt(args[1], 10, 64)
	if err := errors.Join(semanticsErr, limitErr); err != nil {
		complain(err)
		return exitUsage
	}
	// Garbage alone must not take a script past the limit at which it is killed.
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), limit/10*9))
	// Having been started as /proc/self/exe, it would be "exe" in ps and top.
	_ = os.WriteFile("/proc/self/comm", []byte("loopscope"), 0)

	return jsrt.Run(jsrt.Config{
		File: args[2], Args: args[3:], Semantics: semantics,
		// A script that it spawns becomes another loop of the same workload.
		RunArgs: []string{agent.ScriptArgument, args[0], args[1]},
		Stdout:  os.Stdout, Stderr: os.Stderr, Trace: &instrument.Config{},
	})
}

// Command goloop is a Go program on loopcore that an agent traces. It runs the same with no agent.
//
//	loopscope agent --socket /tmp/loopscope.sock &
//	LOOPSCOPE_SOCKET=/tmp/loopscope.sock go run ./examples/goloop
package main

import (
	"flag"
	"fmt"
	"log"
	"time"

	"github.com/loopscope/loopscope/instrument"
	"github.com/loopscope/loopscope/loopcore"
)

func main() {
	duration := flag.Duration("for", time.Minute, "how long to run")
	flag.Parse()

	loop, err := loopcore.New(loopcore.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer loop.Close()

	// These two lines are all that tracing needs.
	recorder := instrument.Attach(loop, "goloop")
	defer recorder.Close()

	loop.Every(250*time.Millisecond, heartbeat)
	loop.Every(2*time.Second, saveSnapshot)
	loop.After(*duration, loop.Stop)
	if err := loop.Run(); err != nil {
		log.Print(err)
	}
}

func heartbeat() { fmt.Println("beat") }

// saveSnapshot stalls the loop. Such work belongs in loop.Submit.
func saveSnapshot() { time.Sleep(300 * time.Millisecond) }

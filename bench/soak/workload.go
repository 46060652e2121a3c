package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const connections = 4 // to each workload

var client = &http.Client{Timeout: patience, Transport: &http.Transport{MaxIdleConnsPerHost: connections + 1}}

// workload is service.js on one engine.
type workload struct {
	name    string
	builtIn bool
	// A victim is killed and restarted. The others must last, so that a leak in them would show.
	victim bool

	process        atomic.Pointer[process]
	served, failed atomic.Int64
}

type process struct{ pid, port int }

func (w *workload) get(path string) error {
	response, err := client.Get(fmt.Sprintf("http://127.0.0.1:%d%s", w.process.Load().port, path))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("GET %s: %s", path, response.Status)
	}
	_, err = io.Copy(io.Discard, response.Body)
	return err
}

func (w *workload) load(ctx context.Context, rate int) {
	ticker := time.NewTicker(time.Second / time.Duration(rate))
	defer ticker.Stop()
	var clients sync.WaitGroup
	for range connections {
		clients.Go(func() {
			for ctx.Err() == nil {
				<-ticker.C
				if w.get("/items") == nil {
					w.served.Add(1)
				} else {
					w.failed.Add(1)
				}
			}
		})
	}
	clients.Wait()
}

// crash kills the workload and waits for the agent to bring it back.
func (w *workload) crash(ctx context.Context) error {
	old := w.process.Load()
	if err := syscall.Kill(old.pid, syscall.SIGKILL); err != nil {
		return fmt.Errorf("killing %s: %w", w.name, err)
	}
	return w.replaced(ctx, old)
}

func (w *workload) replaced(ctx context.Context, old *process) error {
	return waitFor(ctx, w.name+" to start", func() bool { return w.process.Load() != old })
}

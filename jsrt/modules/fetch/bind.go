// Package fetch is the Go half of fetch. Transfers run on net/http's goroutines
// and complete in the poll phase; everything else here runs on the loop's goroutine.
package fetch

import (
	"bytes"
	"context"
	"net/http"
	"runtime"
	"strings"

	"github.com/dop251/goja"

	"github.com/loopscope/loopscope/jsrt/internal/host"
	"github.com/loopscope/loopscope/jsrt/modules/buffer"
	nodehttp "github.com/loopscope/loopscope/jsrt/modules/http"
)

type module struct {
	host       host.Host
	ctx        context.Context
	transports map[bool]*http.Transport // by whether certificates are verified
}

// handle is JavaScript's hold on a transfer. When it is collected the transfer is cancelled.
type handle struct{ transfer *transfer }

func (h *handle) abort() { h.transfer.cancel(nil) }

// scope stands for an AbortSignal: aborting it cancels every transfer begun in it.
type scope struct {
	ctx    context.Context
	cancel context.CancelFunc
}

func newScope() *scope {
	ctx, cancel := context.WithCancel(context.Background())
	return &scope{ctx, cancel}
}

func (s *scope) abort() { s.cancel() }

// Bind makes the binding.
func Bind(h host.Host) *goja.Object {
	ctx, cancel := context.WithCancel(context.Background())
	m := &module{h, ctx, map[bool]*http.Transport{}}
	h.AtExit(func() {
		cancel()
		for _, transport := range m.transports {
			transport.CloseIdleConnections()
		}
	})
	exports := h.VM().NewObject()
	abort := func(of interface{ abort() }) { of.abort() }
	for name, fn := range map[string]any{"send": m.send, "read": m.read, "scope": newScope, "abort": abort} {
		_ = exports.Set(name, fn) // A fresh object refuses nothing.
	}
	return exports
}

// wait is Host.Submit for a job that waits on the network, and so must not take one of the few workers.
func (m *module) wait(of *handle, job host.Job, callback goja.Value) {
	loop := m.host.Loop()
	asyncContext, hold := m.host.Context(), loop.Hold()
	go func() {
		result, err := job()
		loop.Post(func() {
			hold.Release()
			if err != nil {
				m.host.Call(asyncContext, callback, describe(err).Value(m.host.VM()))
			} else {
				m.host.Call(asyncContext, callback, goja.Null(), result())
			}
			runtime.KeepAlive(of)
		})
	}()
}

// send calls callback(error, [status, statusText, name, value, ...]). fields are names and values in turn.
func (m *module) send(in *scope, method, url string, fields []string, body goja.Value, verify bool, callback goja.Value) *handle {
	if m.transports[verify] == nil {
		m.transports[verify] = newTransport(verify)
	}
	transport := m.transports[verify]
	ctx, cancel := context.WithCancelCause(in.ctx)
	forget := context.AfterFunc(m.ctx, func() { cancel(nil) })
	context.AfterFunc(ctx, func() { forget() })
	t := &transfer{cancel: cancel, chunks: make(chan []byte, readAhead)}
	result := &handle{t}
	runtime.AddCleanup(result, func(t *transfer) { t.cancel(nil) }, t)

	// The body is JavaScript's own copy, which nothing changes.
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(buffer.Bytes(body)))
	m.wait(result, func() (host.Result, error) {
		if err != nil {
			cancel(nil)
			return nil, err
		}
		for i := 0; i+1 < len(fields); i += 2 {
			request.Header.Add(fields[i], string(nodehttp.AppendLatin1(nil, fields[i+1])))
		}
		response, err := transport.RoundTrip(request)
		if err != nil {
			cancel(nil)
			return nil, err
		}
		head := describeHead(response)
		go t.receive(ctx, response)
		return func() goja.Value { return m.host.VM().NewArray(head...) }, nil
	}, callback)
	return result
}

func describeHead(response *http.Response) []any {
	_, statusText, _ := strings.Cut(response.Status, " ")
	head := []any{response.StatusCode, nodehttp.FromLatin1(statusText)}
	for name, values := range response.Header {
		for _, value := range values {
			head = append(head, name, nodehttp.FromLatin1(value))
		}
	}
	// net/http moves these two out of the header.
	for _, coding := range response.TransferEncoding {
		head = append(head, "transfer-encoding", coding)
	}
	if response.Close && response.ProtoAtLeast(1, 1) && response.Header.Get("Connection") == "" {
		head = append(head, "connection", "close")
	}
	return head
}

// read calls callback(error, bytes) with the next chunk, or with all that remain. No bytes means the end.
func (m *module) read(of *handle, all bool, callback goja.Value) {
	t := of.transfer
	m.wait(of, func() (host.Result, error) {
		var data []byte
		result := func() goja.Value { return buffer.New(m.host, data) }
		for chunk := range t.chunks {
			if data = append(data, chunk...); !all {
				return result, nil
			}
		}
		return result, t.err
	}, callback)
}

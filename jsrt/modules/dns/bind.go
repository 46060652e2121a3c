// Package dns is the Go half of the dns module: lookups on the worker pool.
package dns

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/dop251/goja"

	"github.com/loopscope/loopscope/jsrt/internal/host"
)

// libuv's numbers for the failures of getaddrinfo.
const (
	errnoAgain  = -3001
	errnoNoName = -3008
)

// Bind makes the binding.
func Bind(h host.Host) *goja.Object {
	vm := h.VM()
	exports := vm.NewObject()
	// lookup gives the addresses of a host as text, joined by spaces. network is "ip", "ip4" or "ip6".
	_ = exports.Set("lookup", func(hostname, network string, callback goja.Value) {
		h.Submit("dns.lookup", func() (host.Result, error) {
			found, err := net.DefaultResolver.LookupNetIP(context.Background(), network, hostname)
			if err != nil {
				return nil, LookupError(hostname, err)
			}
			addresses := make([]string, len(found))
			for i, ip := range found {
				addresses[i] = ip.Unmap().String()
			}
			return func() goja.Value { return vm.ToValue(strings.Join(addresses, " ")) }, nil
		}, callback)
	})
	return exports
}

// LookupError words a resolver's error as Node does.
func LookupError(hostname string, err error) *host.Error {
	code, errno := "ENOTFOUND", errnoNoName
	if failure, ok := errors.AsType[*net.DNSError](err); ok && failure.Temporary() {
		code, errno = "EAI_AGAIN", errnoAgain
	}
	return &host.Error{
		Message: fmt.Sprintf("getaddrinfo %s %s", code, hostname),
		Props:   map[string]any{"code": code, "errno": errno, "syscall": "getaddrinfo", "hostname": hostname},
	}
}

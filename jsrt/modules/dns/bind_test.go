package dns

import (
	"net"
	"testing"
)

func TestLookupError(t *testing.T) {
	for want, failure := range map[string]error{
		"getaddrinfo ENOTFOUND name": &net.DNSError{IsNotFound: true},
		"getaddrinfo EAI_AGAIN name": &net.DNSError{IsTimeout: true},
	} {
		if got := LookupError("name", failure); got.Message != want || got.Props["hostname"] != "name" {
			t.Errorf("got %+v, want %q", got, want)
		}
	}
}

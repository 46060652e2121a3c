// Package url is the Go half of the url module. Call it on the loop's goroutine.
package url

import (
	"github.com/dop251/goja"
	whatwg "github.com/nlnwa/whatwg-url/url"
	"golang.org/x/net/idna"

	"github.com/loopscope/loopscope/jsrt/internal/host"
	"github.com/loopscope/loopscope/jsrt/modules/internal/work"
)

// Bind makes the Go half of the module.
func Bind(h host.Host) *goja.Object {
	object := h.VM().NewObject()
	work.Define(h, object, "parse", parse)
	work.Define(h, object, "change", change)
	work.Define(h, object, "toUnicode", func(a work.Args) goja.Value {
		name, _ := idna.ToUnicode(a.String(0)) // A label that does not decode is kept.
		return h.VM().ToValue(name)
	})
	return object
}

// parse(input, base) returns the URL's parts, or undefined if it is invalid.
func parse(a work.Args) goja.Value {
	var u *whatwg.Url
	var err error
	if goja.IsUndefined(a.Argument(1)) {
		u, err = whatwg.Parse(a.String(0))
	} else if u, err = whatwg.Parse(a.String(1)); err == nil {
		u, err = u.Parse(a.String(0))
	}
	if err != nil {
		return goja.Undefined()
	}
	return parts(a, u)
}

// change(href, part, value) returns the parts of the URL that results.
func change(a work.Args) goja.Value {
	u, err := whatwg.Parse(a.String(0))
	if err != nil {
		return goja.Undefined()
	}
	map[string]func(string){
		"protocol": u.SetProtocol, "username": u.SetUsername, "password": u.SetPassword,
		"host": u.SetHost, "hostname": u.SetHostname, "port": u.SetPort,
		"pathname": u.SetPathname, "search": u.SetSearch, "hash": u.SetHash,
	}[a.String(1)](a.String(2))
	return parts(a, u)
}

// parts are in the order of PARTS in whatwg.js.
func parts(a work.Args, u *whatwg.Url) goja.Value {
	return a.Host.VM().NewArray(u.Href(false), u.Protocol(), u.Username(), u.Password(),
		u.Host(), u.Hostname(), u.Port(), u.Pathname(), u.Search(), u.Hash())
}

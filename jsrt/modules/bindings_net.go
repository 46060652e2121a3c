package modules

import (
	"github.com/loopscope/loopscope/jsrt/internal/host"
	"github.com/loopscope/loopscope/jsrt/modules/dns"
	"github.com/loopscope/loopscope/jsrt/modules/fetch"
	"github.com/loopscope/loopscope/jsrt/modules/http"
	"github.com/loopscope/loopscope/jsrt/modules/net"
	"github.com/loopscope/loopscope/jsrt/modules/tls"
)

var netBindings = map[string]host.Binding{
	"dns": dns.Bind, "fetch": fetch.Bind, "http": http.Bind, "tls": tls.Bind, "net": net.Bind,
}

package modules

import (
	"github.com/loopscope/loopscope/jsrt/internal/host"
	"github.com/loopscope/loopscope/jsrt/modules/dns"
	"github.com/loopscope/loopscope/jsrt/modules/fetch"
	"github.com/loopscope/loopscope/jsrt/modules/http"
	"github.com/loopscope/loopscope/jsrt/modules/https"
	"github.com/loopscope/loopscope/jsrt/modules/net"
)

var netBindings = map[string]host.Binding{
	"dns": dns.Bind, "fetch": fetch.Bind, "http": http.Bind, "https": https.Bind, "net": net.Bind,
}

package modules

import (
	"github.com/loopscope/loopscope/jsrt/internal/host"
	"github.com/loopscope/loopscope/jsrt/modules/dns"
	"github.com/loopscope/loopscope/jsrt/modules/http"
	"github.com/loopscope/loopscope/jsrt/modules/net"
)

var netBindings = map[string]host.Binding{"dns": dns.Bind, "http": http.Bind, "net": net.Bind}

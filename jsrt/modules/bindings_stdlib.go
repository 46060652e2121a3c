package modules

import (
	"github.com/loopscope/loopscope/jsrt/internal/host"
	"github.com/loopscope/loopscope/jsrt/modules/util"
	"github.com/loopscope/loopscope/jsrt/modules/web"
)

var stdlibBindings = map[string]host.Binding{
	"util": util.Bind,
	"web":  web.Bind,
}

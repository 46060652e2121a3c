package modules

import "github.com/loopscope/loopscope/jsrt/internal/host"

var netBindings = map[string]host.Binding{}

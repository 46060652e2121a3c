package modules

import "github.com/loopscope/loopscope/jsrt/internal/host"

var poolBindings = map[string]host.Binding{}

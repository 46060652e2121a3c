package modules

import "github.com/loopscope/loopscope/jsrt/internal/host"

var stdlibBindings = map[string]host.Binding{}

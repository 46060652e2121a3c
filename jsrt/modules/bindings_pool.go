package modules

import (
	"github.com/loopscope/loopscope/jsrt/internal/host"
	"github.com/loopscope/loopscope/jsrt/modules/buffer"
	"github.com/loopscope/loopscope/jsrt/modules/child_process"
	"github.com/loopscope/loopscope/jsrt/modules/crypto"
	"github.com/loopscope/loopscope/jsrt/modules/encoding"
	"github.com/loopscope/loopscope/jsrt/modules/fs"
	"github.com/loopscope/loopscope/jsrt/modules/os"
	"github.com/loopscope/loopscope/jsrt/modules/querystring"
	"github.com/loopscope/loopscope/jsrt/modules/url"
	"github.com/loopscope/loopscope/jsrt/modules/zlib"
)

var poolBindings = map[string]host.Binding{
	"buffer":        buffer.Bind,
	"child_process": child_process.Bind,
	"crypto":        crypto.Bind,
	"encoding":      encoding.Bind,
	"fs":            fs.Bind,
	"os":            os.Bind,
	"querystring":   querystring.Bind,
	"url":           url.Bind,
	"zlib":          zlib.Bind,
}

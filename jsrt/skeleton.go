package jsrt

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/dop251/goja"

	"github.com/loopscope/loopscope/jsrt/modules"
	"github.com/loopscope/loopscope/loopcore"
)

// The runtime is not traced yet, and loads plain CommonJS by path only.
type tracer struct{}
type reaction struct{ context goja.Value }
type loader map[string]*goja.Object

func (*reaction) settledLabel() (l loopcore.Label)                    { return }
func (*tracer) enter()                                                {}
func (*tracer) leave()                                                {}
func (*tracer) settleClock()                                          {}
func (*tracer) withdraw()                                             {}
func (*tracer) publish() bool                                         { return false }
func (*tracer) name(goja.Value)                                       {}
func (*tracer) function(goja.Value) uint32                            { return 0 }
func (*tracer) request(_, _, _ string)                                {}
func (*tracer) Throw(_, _, _ string)                                  {}
func (*tracer) newReaction(goja.Value) *reaction                      { return nil }
func (*tracer) label(loopcore.Kind, goja.Value) (l loopcore.Label)    { return }
func (*runtime) startTracing()                                        {}
func (*runtime) checkMainSettled()                                    {}
func (*runtime) excerpt(*thrown) string                               { return "" }
func (*runtime) setStack(*goja.Object, []goja.StackFrame, goja.Value) {}

func (r *runtime) installStacks() {
	r.method(r.lookup("Error"), "captureStackTrace", func(goja.FunctionCall) goja.Value { return nil })
}

func (r *runtime) bindTrace() *goja.Object {
	o := r.vm.NewObject()
	r.method(o, "name", func(call goja.FunctionCall) goja.Value { r.trace.name(call.Argument(0)); return nil })
	return o
}

func (*tracer) flush() {}
func (r *runtime) loadMain() {
	r.loader = loader{}
	file, _ := filepath.Abs(r.config.File)
	r.load(file)
}

func (r *runtime) load(file string) goja.Value {
	if module := r.loader[file]; module != nil {
		return module.Get("exports")
	}
	text, err := os.ReadFile(file)
	if err != nil {
		panic(r.errorValue(err))
	}
	body, err := r.vm.RunScript(file, "(function(exports,require,module,__filename,__dirname){"+string(text)+"\n})")
	must(err)
	module, exports := r.vm.NewObject(), r.vm.NewObject()
	must(module.Set("exports", exports))
	r.loader[file] = module
	r.call(body, exports, exports, r.function("require", func(call goja.FunctionCall) goja.Value {
		name := call.Argument(0).String()
		if modules.IsBuiltin(name) {
			return r.requirePublic(name)
		}
		return r.load(filepath.Join(filepath.Dir(file), strings.TrimSuffix(name, ".js")+".js"))
	}), module, r.vm.ToValue(file), r.vm.ToValue(filepath.Dir(file)))
	return module.Get("exports")
}

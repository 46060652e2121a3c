package jsrt

import (
	"strconv"

	"github.com/dop251/goja"

	"github.com/loopscope/loopscope/jsrt/internal/peek"
)

// installLastMatch adds RegExp.$1 to $9 and lastMatch, which goja lacks and older packages read.
// A successful exec, test or match only notes what it was given; the groups are worked out on demand.
func (r *runtime) installLastMatch() {
	type match struct{ pattern, input, start goja.Value }
	var last match
	note := func(fn goja.Value, single bool) {
		r.wrapNative(fn, func(body peek.Native) peek.Native {
			return func(call goja.FunctionCall) goja.Value {
				attempt := match{call.This, call.Argument(0), goja.Undefined()}
				if pattern, ok := call.This.(*goja.Object); ok && single {
					attempt.start = orUndefined(pattern.Get("lastIndex"))
				}
				result := body(call)
				if result.ToBoolean() {
					last = attempt
				}
				return result
			}
		})
	}
	class, prototype := r.lookup("RegExp"), r.lookup("RegExp.prototype")
	note(prototype.Get("exec"), true)
	note(prototype.Get("test"), true)
	note(prototype.GetSymbol(goja.SymMatch), false)

	for group := range 10 {
		name := "$" + strconv.Itoa(group)
		if group == 0 {
			name = "lastMatch"
		}
		must(class.DefineAccessorProperty(name, r.vm.ToValue(func(goja.FunctionCall) goja.Value {
			if last.pattern == nil {
				return r.vm.ToValue("")
			}
			noted := last
			defer func() { last = noted }()
			return r.callExport("module/language.js", "lastGroup", noted.pattern, noted.input, noted.start, group)
		}), nil, goja.FLAG_TRUE, goja.FLAG_FALSE))
	}
}

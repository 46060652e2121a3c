package peek_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/dop251/goja"

	"github.com/loopscope/loopscope/jsrt/internal/peek"
)

func run(t *testing.T, vm *goja.Runtime, script string) goja.Value {
	t.Helper()
	value, err := vm.RunScript("a.js", script)
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func describe(f peek.Frame) string {
	return fmt.Sprintf("%s %s:%d", f.Function(), f.File(), f.Position().Line)
}

func TestCodeOfEveryKindOfFunction(t *testing.T) {
	vm := goja.New()
	view := peek.New(vm)
	for _, fn := range []string{
		"function f(a = vm) {\nvm }", "async function f() {\nvm }", "function* f() {\nvm }", "(f = () => {\nvm })",
		"(f = async () => {\nvm })", "({ f() {\nvm } }).f", "({ async f() {\nvm } }).f", "(function f() {\nvm }).bind().bind()",
	} {
		code := view.Code(run(t, vm, "\n("+fn+")"))
		if code == nil || describe(peek.Declaration(code)) != "f a.js:2" {
			t.Errorf("%s is not found on line 2", fn)
		}
	}
	for _, other := range []string{"Math.abs", "Math.abs.bind()", "({})", "1", "new Proxy(() => {}, {})"} {
		if view.Code(run(t, vm, other)) != nil {
			t.Errorf("%s has code", other)
		}
	}
}

func TestFramesAndJobs(t *testing.T) {
	vm := goja.New()
	view := peek.New(vm)
	var (
		frames []string
		jobs   int
	)
	abs := run(t, vm, "Math.abs").(*goja.Object)
	*view.Native(abs) = func(goja.FunctionCall) goja.Value {
		for frame := range view.Frames {
			frames = append(frames, describe(frame))
		}
		jobs = len(*view.Jobs)
		return nil
	}
	run(t, vm, "Promise.resolve().then();\nfunction inner() {\nMath.abs() }\n[0].map(inner)")
	if want := []string{"inner a.js:3", " a.js:4"}; !slices.Equal(frames, want) || jobs != 1 {
		t.Errorf("got %q and %d jobs, want %q and 1", frames, jobs, want)
	}
}

func TestProbeAnswersAfterANativeCall(t *testing.T) {
	vm := goja.New()
	view := peek.New(vm)
	probe := view.Attach()
	if err := vm.Set("ask", probe.Ask); err != nil {
		t.Fatal(err)
	}
	if _, answered := probe.Answer(nil); answered {
		t.Fatal("it answered without being asked")
	}
	run(t, vm, "function f() {\nask();\nMath.abs(1) }\nf()")
	if frames, _ := probe.Answer(nil); len(frames) != 2 || describe(frames[0]) != "f a.js:2" {
		t.Errorf("got %v, want the call of ask and then that of f", frames)
	}
}

package source

import (
	"errors"
	"reflect"
	"strings"
	"testing"
)

const everyStatement = `import "a";
import b from "b";
import c, { d, e as f, "g h" as i } from 'c"';
import j, * as k from "\u00e9";
import {} from "l";
export * from "m";
export { b as default, c as "n}", d, f, i, j, k };
`

func TestModuleStatements(t *testing.T) {
	unit, err := new(Table).Compile("/a.js", everyStatement, Either)
	if err != nil {
		t.Fatal(err)
	}
	want := []Import{
		{Specifier: "a"},
		{Specifier: "b", Bindings: []Binding{{"b", "default"}}},
		{Specifier: `c"`, Bindings: []Binding{{"c", "default"}, {"d", "d"}, {"f", "e"}, {"i", "g h"}}},
		{Specifier: "é", Bindings: []Binding{{"j", "default"}, {"k", "*"}}},
		{Specifier: "l"},
		{Specifier: "m", ExportAll: true},
	}
	if got := unit.Module.Imports; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// Whatever esbuild prints for a module, no import or export statement may be left in its body.
func FuzzCompile(f *testing.F) {
	for _, seed := range []string{
		everyStatement, "await import('a')", "export default class {}", "x = `\nimport a from 'b';\n`",
		"import from from 'from'; import { as as as } from 'as'; export { from, as }", "async function* a() { yield* b }",
		"export * as default from 'a'; export let { a, b: [c] } = {}", "}", "import(import(a))",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := new(Table).Compile("/a.js", text, Either); err != nil {
			if fault, ok := errors.AsType[*SyntaxError](err); ok && fault.File != "/a.js" {
				t.Errorf("%v does not name the file", err)
			}
		}
		l, err := lower("/a.js", text, true)
		if err != nil {
			return
		}
		_, body := extractModule(l)
		if strings.Count(body, "\n") != strings.Count(l.code, "\n") {
			t.Errorf("lines have moved from\n%s\nto\n%s", l.code, body)
		}
		if rest := "\n" + body; strings.Contains(rest, "\nimport ") || strings.Contains(rest, "\nexport ") {
			t.Errorf("a statement is left in\n%s", body)
		}
	})
}

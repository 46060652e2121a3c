package source

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// Module is what an ES module imports and exports.
//
// Its program evaluates to a function of a scope, import.meta, import(), the
// async generator driver and a registration function, and that returns the
// module's body. The scope must have a getter for each imported name, which
// makes the bindings live. The body first registers a getter for each export.
// Then it waits to be run: as a generator or, if Async, for the promise that registering returned.
type Module struct {
	Imports []Import
	Async   bool
	exports []Binding
}

// Import is one import statement, or an export of everything from another module.
type Import struct {
	Specifier string
	Bindings  []Binding
	ExportAll bool
}

// Binding pairs a variable with the name under which it is imported or exported. "*" imports the namespace.
type Binding struct{ Local, Name string }

const (
	quoted     = `"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'`
	identifier = `[^\s,{}"']+`
	name       = `(?:` + quoted + `|` + identifier + `)`
)

type modulePatterns struct{ statement, binding *regexp.Regexp }

var patterns = sync.OnceValue(func() modulePatterns {
	list := `\{(?:` + quoted + `|[^"'}])*\}`
	return modulePatterns{
		statement: regexp.MustCompile(`^(?:(import|export) (?:(\*|` + identifier + `)(?:,| from) )??(?:(` + list + `|\* as ` + identifier + `) from )?(` + quoted + `)|export (` + list + `));`),
		binding:   regexp.MustCompile(`(` + name + `)(?: as (` + name + `))?`),
	}
})

// extractModule takes the import and export statements out of lowered code, leaving every other line where it is.
func extractModule(l lowered) (*Module, string) {
	module := &Module{Async: l.awaits}
	var body strings.Builder
	for rest := l.code; rest != ""; {
		if strings.HasPrefix(rest, "import ") || strings.HasPrefix(rest, "export ") {
			if parts := patterns().statement.FindStringSubmatch(rest); parts != nil {
				module.add(parts[1], parts[2], parts[3], parts[4], parts[5])
				body.WriteString(strings.Repeat("\n", strings.Count(parts[0], "\n")))
				rest = rest[len(parts[0]):]
			}
		}
		line, after, _ := strings.Cut(rest, "\n")
		body.WriteString(line)
		body.WriteByte('\n')
		rest = after
	}
	return module, body.String()
}

func (m *Module) add(keyword, first, list, specifier, exported string) {
	for _, pair := range pairs(exported) {
		m.exports = append(m.exports, Binding{Local: pair[0], Name: pair[1]})
	}
	if specifier == "" {
		return
	}
	statement := Import{Specifier: unquote(specifier), ExportAll: keyword == "export"}
	if first != "" && first != "*" {
		statement.Bindings = append(statement.Bindings, Binding{Local: first, Name: "default"})
	}
	for _, pair := range pairs(list) {
		statement.Bindings = append(statement.Bindings, Binding{Local: pair[1], Name: pair[0]})
	}
	m.Imports = append(m.Imports, statement)
}

// pairs reads "a as b, c" as a, b and c, c.
func pairs(list string) (all [][2]string) {
	for _, match := range patterns().binding.FindAllStringSubmatch(list, -1) {
		if match[2] == "" {
			match[2] = match[1]
		}
		all = append(all, [2]string{unquote(match[1]), unquote(match[2])})
	}
	return all
}

// unquote reads a string as esbuild prints it, and leaves an identifier as it is.
func unquote(text string) string {
	quote := text[0]
	if quote != '"' && quote != '\'' {
		return text
	}
	var value strings.Builder
	for rest := text[1 : len(text)-1]; rest != ""; {
		r, _, tail, err := strconv.UnquoteChar(rest, quote)
		if err != nil {
			return value.String() + rest
		}
		value.WriteRune(r)
		rest = tail
	}
	return value.String()
}

func (m *Module) header() string {
	var getters strings.Builder
	for _, export := range m.exports {
		getters.WriteString("[" + strconv.Quote(export.Name) + ",()=>" + export.Local + "],")
	}
	start := "function*(){'use strict';yield"
	if m.Async {
		start = "async function(){'use strict';await"
	}
	return "(function($scope," + metaName + "," + importName + "," + generatorsName + ",$register){with($scope)return " +
		start + " $register([" + getters.String() + "]);"
}

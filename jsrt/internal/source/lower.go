package source

import (
	"regexp"
	"strings"
	"sync"

	"github.com/evanw/esbuild/pkg/api"
)

// lowered is a file as esbuild prints it. That has no template literals and no
// comments at the top level, so a line that starts with "import" is a statement.
type lowered struct {
	code      string
	sourceMap []byte
	awaits    bool // at the top level
}

var moduleSyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(import|export) |` + regexp.QuoteMeta(metaName) + `\b`)
})

func (l lowered) isModule() bool { return l.awaits || moduleSyntax().MatchString(l.code) }

// ownGenerators replaces esbuild's helpers for async generators with those of
// modules/module/generators.js. It keeps every line where it is.
func ownGenerators(code string) string {
	for helper, own := range map[string]string{"__await": "Awaited", "__asyncGenerator": "asyncGenerator", "__yieldStar": "delegate"} {
		// esbuild adds a number to the name if the file has a helper of its own, as TypeScript's output does.
		// Its helpers come before the file's code.
		pattern := regexp.MustCompile(`(?m)^var ` + helper + `\d* = (function\(promise, isYieldStar\)|\(__this, __arguments, generator\)|\(value\) =>)`)
		if at := pattern.FindStringSubmatchIndex(code); at != nil {
			code = code[:at[2]] + generatorsName + "." + own + ", $unused = " + code[at[2]:]
		}
	}
	return code
}

// lower strips types and rewrites the syntax that goja lacks.
func lower(path, text string, asModule bool) (lowered, error) {
	options := api.TransformOptions{
		Sourcefile:     "file.js",
		Sourcemap:      api.SourceMapExternal,
		SourcesContent: api.SourcesContentExclude,
		LegalComments:  api.LegalCommentsNone,
		Charset:        api.CharsetUTF8,
		TreeShaking:    api.TreeShakingFalse,
		Platform:       api.PlatformNode, // The default would fix the value of process.env.NODE_ENV.
		Define:         map[string]string{"import.meta": metaName},
		Supported: map[string]bool{
			"async-generator": false, "using": false, "decorators": false, "template-literal": false,
			"import-attributes": false, "import-assertions": false, "top-level-await": false,
		},
	}
	if asModule {
		options.Format, options.Sourcefile = api.FormatESModule, "file.mjs"
	}
	if IsTypeScript(path) {
		options.Loader = api.LoaderTS
	}
	result := api.Transform(text, options)
	// Refusing top-level await at first is the one way in which esbuild tells that there is some.
	awaits := len(result.Errors) > 0 && strings.HasPrefix(result.Errors[0].Text, "Top-level await")
	if awaits {
		options.Supported["top-level-await"] = true
		result = api.Transform(text, options)
	}
	if len(result.Errors) > 0 {
		fault := &SyntaxError{Message: result.Errors[0].Text, Location: Location{File: path, Line: 1}}
		if at := result.Errors[0].Location; at != nil {
			fault.Line, fault.Column = at.Line, utf16Column(at.LineText, at.Column)+1
		}
		return lowered{}, fault
	}
	code := string(result.Code)
	if strings.Contains(code, "__asyncGenerator") {
		code = ownGenerators(code)
	}
	return lowered{code, result.Map, awaits}, nil
}

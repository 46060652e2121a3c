// Package source turns a program's files into code that goja can run, and
// finds the original file and line of a place in that code.
package source

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/parser"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Format is a module system.
type Format uint8

// A file of Either format is an ES module if it has the syntax of one.
const (
	Either Format = iota
	CommonJS
	ESModule
)

// Unit is a compiled file.
//
// For CommonJS, Program evaluates to a function of exports, require, module,
// __filename, __dirname, and then of import() and of the async generator driver if Lowered is set.
// For an ES module, see [Module].
type Unit struct {
	Program *goja.Program
	Lowered bool
	Module  *Module // nil for CommonJS
}

// SyntaxError is a fault in a file's text.
type SyntaxError struct {
	Message string
	Location
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("%s: %s", e.Location, e.Message) }

// The names that compiled code finds in its wrapper.
const (
	importName     = "$mport" // as long as the keyword, so that no column moves
	generatorsName = "$generators"
	metaName       = "$meta"
)

// Read returns the text of a file, whichever byte order mark it has.
func Read(path string) (string, error) {
	raw, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), raw)
	return string(text), err
}

// IsTypeScript reports whether a file has types to strip.
func IsTypeScript(path string) bool {
	ext := filepath.Ext(path)
	return ext == ".ts" || ext == ".mts" || ext == ".cts"
}

// Compile compiles the text of the file at path, and remembers how to map it back.
func (t *Table) Compile(path, text string, format Format) (*Unit, error) {
	if strings.HasPrefix(text, "#!") {
		text = "//" + text[2:]
	}
	text, mapURL := cutMapURL(text)
	s := &script{path: path, text: text, mapURL: mapURL}
	t.add(s)

	if format != ESModule && !IsTypeScript(path) {
		// Most files need no more than this. For the rest, esbuild also words a syntax error better.
		if unit, err := s.compileCommonJS(); err == nil {
			return unit, nil
		}
	}
	if format != ESModule {
		lowered, err := lower(path, text, false)
		if err != nil {
			return nil, err
		}
		if format == CommonJS || !lowered.isModule() {
			s = &script{path: path, text: lowered.code, lowering: lowered.sourceMap, mapURL: mapURL}
			t.add(s)
			return s.compileCommonJS()
		}
	}
	lowered, err := lower(path, text, true)
	if err != nil {
		return nil, err
	}
	module, body := extractModule(lowered)
	s = &script{path: path, text: body, lowering: lowered.sourceMap, mapURL: mapURL}
	t.add(s)
	program, _, err := s.compile(module.header(), "\n}})")
	return &Unit{Program: program, Lowered: true, Module: module}, err
}

func (s *script) compileCommonJS() (*Unit, error) {
	program, imports, err := s.compile("(function(exports,require,module,__filename,__dirname,"+importName+","+generatorsName+"){", "\n})")
	return &Unit{Program: program, Lowered: imports || s.lowering != nil}, err
}

// compile wraps the script and compiles it. It reports whether the script calls import().
func (s *script) compile(header, footer string) (_ *goja.Program, imports bool, _ error) {
	s.header = len(header)
	code := header + s.text + footer
	for {
		parsed, err := parser.ParseFile(nil, s.path, code, 0, parser.WithDisableSourceMaps)
		if err == nil {
			program, err := s.generate(parsed)
			return program, imports, err
		}
		list, ok := errors.AsType[parser.ErrorList](err)
		if !ok {
			return nil, false, err
		}
		// goja has no import(), but its parser knows which "import" is code and not part of a string.
		renamed := renameImports(code, list)
		if renamed == code {
			at := list[0].File.Position(list[0].Offset)
			return nil, false, &SyntaxError{list[0].Message, s.locate(at.Line, at.Column)}
		}
		code, imports = renamed, true
	}
}

func (s *script) generate(parsed *ast.Program) (*goja.Program, error) {
	if len(parsed.Body) != 1 {
		return nil, &SyntaxError{"Unexpected closing brace", Location{File: s.path, Line: 1}}
	}
	program, err := goja.CompileAST(parsed, false)
	if fault, ok := errors.AsType[*goja.CompilerSyntaxError](err); ok && fault.File != nil {
		at := fault.File.Position(fault.Offset)
		return nil, &SyntaxError{fault.Message, s.locate(at.Line, at.Column)}
	}
	return program, err
}

func renameImports(code string, faults parser.ErrorList) string {
	renamed := []byte(code)
	for _, fault := range faults {
		rest, ok := strings.CutPrefix(code[min(max(fault.Offset, 0), len(code)):], "import")
		if ok && strings.HasPrefix(strings.TrimSpace(rest), "(") {
			copy(renamed[fault.Offset:], importName)
		}
	}
	return string(renamed)
}

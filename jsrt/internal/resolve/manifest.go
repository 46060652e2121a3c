package resolve

import (
	"bytes"
	"encoding/json"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loopscope/loopscope/jsrt/internal/source"
)

// manifest is a package.json. Published ones hold values of any type in any field.
type manifest struct {
	Name, Type, Main any
	Exports, Imports json.RawMessage
	dir              string
}

func (m *manifest) path() string     { return filepath.Join(m.dir, "package.json") }
func (m *manifest) hasExports() bool { return m.Exports != nil && string(m.Exports) != "null" }

func (m *manifest) main() string {
	if m == nil {
		return ""
	}
	main, _ := m.Main.(string)
	return main
}

// manifest returns the package.json in a folder, or nil.
func (r *Resolver) manifest(dir string) (*manifest, error) {
	if m, ok := r.manifests[dir]; ok {
		return m, nil
	}
	m := &manifest{dir: dir}
	text, err := source.Read(m.path())
	if err != nil {
		return nil, nil // Not remembered: a program may install a package and then load it.
	}
	if err := json.Unmarshal([]byte(text), m); err != nil {
		return nil, coded("ERR_INVALID_PACKAGE_CONFIG", "Invalid package config %s: %v", m.path(), err)
	}
	r.manifests[dir] = m
	return m, nil
}

// scope returns the package.json nearest above a folder, or nil.
func (r *Resolver) scope(dir string) (*manifest, error) {
	for filepath.Base(dir) != "node_modules" {
		if m, err := r.manifest(dir); m != nil || err != nil || dir == filepath.Dir(dir) {
			return m, err
		}
		dir = filepath.Dir(dir)
	}
	return nil, nil
}

// members yields the members of a JSON object in their order, which decides between conditions.
func members(raw json.RawMessage) iter.Seq2[string, json.RawMessage] {
	return func(yield func(string, json.RawMessage) bool) {
		decoder := json.NewDecoder(bytes.NewReader(raw))
		if start, _ := decoder.Token(); start != json.Delim('{') {
			return
		}
		for decoder.More() {
			key, _ := decoder.Token()
			name, _ := key.(string)
			var value json.RawMessage
			if decoder.Decode(&value) != nil || !yield(name, value) {
				return
			}
		}
	}
}

// exported returns the file behind a subpath such as "./feature", or "" if that file is missing.
func (m *manifest) exported(subpath string, mode Mode) (string, error) {
	table := json.RawMessage(`{".":` + string(m.Exports) + `}`)
	for key := range members(m.Exports) {
		if strings.HasPrefix(key, ".") {
			table = m.Exports
		}
	}
	target := lookUp(table, subpath, mode)
	if target == "" {
		return "", coded("ERR_PACKAGE_PATH_NOT_EXPORTED", "Package subpath '%s' is not defined by \"exports\" in %s", subpath, m.path())
	}
	if !strings.HasPrefix(target, "./") || slices.Contains(strings.Split(target, "/"), "..") {
		return "", coded("ERR_INVALID_PACKAGE_TARGET", "Invalid \"exports\" target %q for '%s' in %s", target, subpath, m.path())
	}
	return file(filepath.Join(m.dir, target)), nil
}

// imported returns the specifier that a name such as "#config" stands for.
func (m *manifest) imported(name string, mode Mode) (string, error) {
	target := lookUp(m.Imports, name, mode)
	if target == "" || strings.HasPrefix(target, "#") {
		return "", coded("ERR_PACKAGE_IMPORT_NOT_DEFINED", "Package import specifier %q is not defined in %s", name, m.path())
	}
	return target, nil
}

// lookUp returns the target of the exact key, or else of the most specific pattern, or else "".
func lookUp(table json.RawMessage, name string, mode Mode) string {
	var (
		best      json.RawMessage
		bestRank  []int
		wildcards string
	)
	for key, value := range members(table) {
		prefix, suffix, isPattern := strings.Cut(key, "*")
		if !isPattern && key == name {
			target, _ := choose(value, mode)
			return target
		}
		matches := isPattern && len(name) >= len(key) && strings.HasPrefix(name, prefix) && strings.HasSuffix(name, suffix)
		if rank := []int{len(prefix), len(key)}; matches && slices.Compare(rank, bestRank) > 0 {
			best, bestRank, wildcards = value, rank, name[len(prefix):len(name)-len(suffix)]
		}
	}
	target, _ := choose(best, mode)
	return strings.ReplaceAll(target, "*", wildcards)
}

// choose follows conditions and fallbacks to a target. A null is decided, and hides the subpath.
func choose(value json.RawMessage, mode Mode) (target string, decided bool) {
	if json.Unmarshal(value, &target) == nil {
		return target, true
	}
	var options []json.RawMessage
	if json.Unmarshal(value, &options) != nil {
		for condition, option := range members(value) {
			if condition == "node" || condition == "default" || condition == string(mode) {
				options = append(options, option)
			}
		}
	}
	for _, option := range options {
		if target, decided = choose(option, mode); decided {
			break
		}
	}
	return target, decided
}

// Package viewer holds the built-in web page, which draws what package api answers.
// The files in page/ are served as they are. Any goroutine may call it.
package viewer

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"

	esbuild "github.com/evanw/esbuild/pkg/api"
)

//go:embed page
var files embed.FS

// policy is what the served page and the report have in common. Trusted Types
// make the browser refuse any attempt to turn a string into markup.
const policy = "default-src 'none'; img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"

// The lines of index.html that a report replaces with what they refer to.
const (
	styleTag  = `<link rel="stylesheet" href="viewer/style.css">`
	scriptTag = `<script type="module" src="viewer/main.js"></script>`
)

// Handler serves the page at / and its files under /viewer/.
func Handler() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, ok := strings.CutPrefix(r.URL.Path, "/viewer/")
		if r.URL.Path == "/" {
			name, ok = "index.html", true
		}
		if !ok || path.Ext(name) == "" {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Security-Policy", policy+"; script-src 'self'; style-src 'self'; connect-src 'self'; frame-ancestors 'none'")
		w.Header().Set("Referrer-Policy", "no-referrer")
		http.ServeFileFS(w, r, files, "page/"+name)
	})
}

// WritePage writes the viewer as one file that reads documents, which are
// gzipped JSON by their path after /api/, and may load nothing else.
func WritePage(w io.Writer, documents map[string][]byte) error {
	index, err := files.ReadFile("page/index.html")
	if err != nil {
		return err
	}
	style, err := join("style.css")
	if err != nil {
		return err
	}
	script, err := join("main.js")
	if err != nil {
		return err
	}
	data, err := json.Marshal(documents) // escapes "<", so no name can end the element
	if err != nil {
		return err
	}
	_, err = strings.NewReplacer(
		styleTag, fmt.Sprintf(`<meta http-equiv="Content-Security-Policy" content="%s; script-src %s; style-src %s">`+"\n<style>%s</style>",
			policy, hashSource(script), hashSource(style), style),
		scriptTag, fmt.Sprintf(`<script type="application/json" id="report">%s</script>`+"\n"+`<script type="module">%s</script>`, data, script),
	).WriteString(w, string(index))
	return err
}

func hashSource(text []byte) string {
	sum := sha256.Sum256(text)
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// join returns a file of the page with all that it imports: a page opened from disk cannot import modules.
func join(entry string) ([]byte, error) {
	embedded := esbuild.Plugin{Name: "embedded", Setup: func(build esbuild.PluginBuild) {
		build.OnResolve(esbuild.OnResolveOptions{Filter: "."}, func(args esbuild.OnResolveArgs) (esbuild.OnResolveResult, error) {
			return esbuild.OnResolveResult{Path: path.Join(path.Dir(args.Importer), args.Path), Namespace: "page"}, nil
		})
		build.OnLoad(esbuild.OnLoadOptions{Filter: "."}, func(args esbuild.OnLoadArgs) (esbuild.OnLoadResult, error) {
			text, err := files.ReadFile("page/" + args.Path)
			return esbuild.OnLoadResult{Contents: new(string(text)), Loader: esbuild.LoaderDefault}, err
		})
	}}
	result := esbuild.Build(esbuild.BuildOptions{
		EntryPoints: []string{entry}, Bundle: true, Format: esbuild.FormatESModule,
		AbsWorkingDir: "/", Plugins: []esbuild.Plugin{embedded},
	})
	if len(result.Errors) > 0 {
		return nil, fmt.Errorf("joining the viewer's %s: %s", entry, result.Errors[0].Text)
	}
	return result.OutputFiles[0].Contents, nil
}

// Command generate writes the Grafana dashboards. Run it with: go generate ./dashboards/generate
package main

//go:generate go run .

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
)

const folder = "../grafana"

func main() {
	files, err := render()
	if err != nil {
		log.Fatal(err)
	}
	for path, content := range files {
		if err := os.WriteFile(path, content, 0o644); err != nil {
			log.Fatalf("%v; run this with go generate, or from its own folder", err)
		}
	}
}

// render returns each dashboard's JSON by its path.
func render() (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, builder := range []page{fleet(), workload()} {
		board, err := builder.Build()
		if err != nil {
			return nil, fmt.Errorf("building a dashboard: %w", err)
		}
		// Links to a panel use its number, which Grafana would otherwise choose anew at each load.
		for i, item := range board.Panels {
			if item.Panel != nil {
				item.Panel.Id = new(uint32(i + 1))
			} else {
				item.RowPanel.Id = uint32(i + 1)
			}
		}
		content, err := json.MarshalIndent(board, "", "  ")
		if err != nil {
			return nil, fmt.Errorf("encoding %s: %w", *board.Uid, err)
		}
		files[filepath.Join(folder, *board.Uid+".json")] = append(content, '\n')
	}
	return files, nil
}

package advisor

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

var settingFiles = map[string]struct{ name, opens, closes string }{
	"dbt":       {"dbt.sql", "{# ", " #}"},
	"Dataform":  {"dataform.sqlx", "// ", ""},
	"Terraform": {"terraform.tf", "# ", ""},
}

// WriteFiles saves each table's DDL, steps and settings in a folder of its own within dir, which
// must be new or empty, lest a script from older advice be run with them.
func (r *Report) WriteFiles(dir string) error {
	if entries, _ := os.ReadDir(dir); len(entries) > 0 { // a folder that cannot be read fails at the first write
		return fmt.Errorf("%s is not empty: name a new folder", dir)
	}
	for _, t := range r.Tables {
		folder := filepath.Join(dir, url.QueryEscape(t.Name))
		for name, text := range t.files() {
			if err := os.MkdirAll(folder, 0o755); err != nil {
				return err
			}
			if err := os.WriteFile(filepath.Join(folder, name), []byte(strings.TrimSpace(text)+"\n"), 0o644); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a Advice) files() map[string]string {
	comment := func(opens, text string) string { return opens + strings.Join(strings.Fields(text), " ") }
	files := map[string]string{}
	if a.DDL != "" {
		files["create.sql"] = a.DDL
	}
	for _, step := range a.Steps {
		if files[step.File] = step.Text; filepath.Ext(step.File) != ".sql" {
			continue
		}
		lines := []string{comment("-- ", step.Purpose)}
		for _, rejected := range step.Rejects {
			lines = append(lines, comment("--   ", rejected.Shape))
		}
		files[step.File] = strings.Join(append(lines, step.Text), "\n")
	}
	for _, setting := range a.Settings {
		file := settingFiles[setting.Tool]
		if files[file.name] = setting.Text; setting.Warning != "" {
			files[file.name] = comment(file.opens, setting.Warning) + file.closes + "\n" + setting.Text
		}
	}
	return files
}

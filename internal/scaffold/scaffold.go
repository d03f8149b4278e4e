// Package scaffold writes the files of a new project.
package scaffold

import (
	"cmp"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/dpctl/dpctl/schema"
)

//go:embed all:templates
var templates embed.FS

// File is a file to be written, with a path that uses forward slashes.
type File struct {
	Path, Text string
}

var notInNames = regexp.MustCompile(`[^a-z0-9]+`)

// uniqueName ends in random letters, because two repositories of one name would retire each other's objects.
// It has no hyphen, so that the tables which are named after it need no quotes in SQL.
func uniqueName(dir string) string {
	return strings.ReplaceAll(slug(filepath.Base(dir)), "-", "_") + "_" + strings.ToLower(rand.Text()[:6])
}

func slug(name string) string {
	name = notInNames.ReplaceAllString(strings.ToLower(name), "-")
	return cmp.Or(strings.Trim(name[:min(len(name), 40)], "-"), "warehouse")
}

// Project returns the files of a small working project for the folder dir.
func Project(dir string, dialect schema.Dialect) ([]File, error) {
	return expand(string(dialect), strings.NewReplacer("{{name}}", uniqueName(dir)))
}

func expand(set string, values *strings.Replacer) (files []File, err error) {
	root := path.Join("templates", set)
	err = fs.WalkDir(templates, root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := templates.ReadFile(name)
		files = append(files, File{Path: strings.TrimPrefix(name, root+"/"), Text: values.Replace(string(text))})
		return err
	})
	return files, err
}

// CheckAbsent returns an error if any of the files exists below dir, or something else is in its way.
func CheckAbsent(dir string, files []File) error {
	for _, f := range files {
		name := filepath.Join(dir, f.Path)
		if _, err := os.Lstat(name); err == nil {
			return fmt.Errorf("%s already exists, and dpctl overwrites nothing; move it away first", name)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Write creates files below dir. If any of them exists, it writes none.
func Write(dir string, files []File) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	if err := CheckAbsent(dir, files); err != nil {
		return err
	}
	for _, f := range files {
		if err := root.MkdirAll(path.Dir(f.Path), 0o777); err != nil {
			return err
		}
		file, err := root.OpenFile(f.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return err
		}
		_, err = file.WriteString(f.Text)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}

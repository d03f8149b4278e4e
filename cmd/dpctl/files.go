package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/dpctl/dpctl/lint"
	"github.com/dpctl/dpctl/schema"
)

// readLargeFile reads text that a program wrote, which grows with the warehouse and so has no limit on its size.
func readLargeFile(name string) (string, error) {
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	return string(data), err
}

// readUserFile reads a text file that a flag names.
func readUserFile(name string) (*schema.File, error) {
	opened, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = opened.Close() }()
	absolute, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	file, err := schema.ReadFile(absolute, opened)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, err)
	}
	return file, nil
}

func readBaseline(name string) (*lint.Baseline, error) {
	if name == "" {
		return nil, nil
	}
	text, err := readLargeFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no baseline %s; write one with dpctl lint --baseline %[1]s --update-baseline", name)
	}
	if err != nil {
		return nil, err
	}
	baseline, err := lint.ParseBaseline(text)
	if err != nil {
		return nil, fmt.Errorf("cannot read the baseline %s: %w", name, err)
	}
	return baseline, nil
}

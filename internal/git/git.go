// Package git asks the git command about the checkout that a project is in.
package git

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dpctl/dpctl/warehouse"
)

// Checkout is the working tree around a project. The zero Checkout is none.
type Checkout struct {
	Root string
	// Folder is the project's path from Root, with forward slashes.
	Folder string
}

// Find returns the checkout that holds dir. It needs no git command, so links come out the same without one.
func Find(dir string) Checkout {
	for root := dir; ; root = filepath.Dir(root) {
		if _, err := os.Lstat(filepath.Join(root, ".git")); err == nil {
			folder, _ := filepath.Rel(root, dir) // root is a parent of dir
			return Checkout{Root: root, Folder: filepath.ToSlash(folder)}
		}
		if root == filepath.Dir(root) {
			return Checkout{}
		}
	}
}

func (c Checkout) command(args ...string) *exec.Cmd {
	return exec.Command("git", append([]string{"-C", c.Root}, args...)...)
}

func (c Checkout) output(args ...string) (string, error) {
	out, err := c.command(args...).Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok && len(failure.Stderr) > 0 {
		firstLine, _, _ := bytes.Cut(failure.Stderr, []byte("\n"))
		err = fmt.Errorf("git: %s", firstLine)
	}
	return strings.TrimSpace(string(out)), err
}

// Head returns the commit that is checked out. It is zero outside git, and before the first commit.
func (c Checkout) Head() (warehouse.Revision, error) {
	if c.Root == "" {
		return warehouse.Revision{}, nil
	}
	line, err := c.output("log", "-1", "--no-show-signature", "--ignore-missing", "--format=%H %ct", "HEAD")
	if err != nil || line == "" {
		return warehouse.Revision{}, err
	}
	commit, seconds, _ := strings.Cut(line, " ")
	unix, err := strconv.ParseInt(seconds, 10, 64)
	return warehouse.Revision{Commit: commit, Time: time.Unix(unix, 0).UTC()}, err
}

// A commit id read from a warehouse must not reach git as an option.
var commitPattern = regexp.MustCompile(`^[0-9a-f]{40,64}$`)

// Has reports whether the checkout holds a commit together with its full history.
func (c Checkout) Has(commit string) bool {
	shallow, _ := c.output("rev-parse", "--is-shallow-repository") // if git fails here, it fails below too
	return shallow != "true" && commitPattern.MatchString(commit) && c.command("cat-file", "-e", commit+"^{commit}").Run() == nil
}

// IsAncestor reports whether git shows that one commit led to the other.
func (c Checkout) IsAncestor(ancestor, descendant string) bool {
	return commitPattern.MatchString(ancestor) && commitPattern.MatchString(descendant) &&
		c.command("merge-base", "--is-ancestor", ancestor, descendant).Run() == nil
}

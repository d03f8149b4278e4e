package git

import "strings"

// DefaultBranch guesses the branch that pull requests are merged into.
func (c Checkout) DefaultBranch() string {
	if c.Root == "" {
		return "main"
	}
	if ref, err := c.output("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"); err == nil {
		return strings.TrimPrefix(ref, "refs/remotes/origin/")
	}
	for _, name := range []string{"main", "master"} {
		if c.command("show-ref", "--quiet", name).Run() == nil {
			return name
		}
	}
	if ref, err := c.output("symbolic-ref", "--quiet", "HEAD"); err == nil {
		return strings.TrimPrefix(ref, "refs/heads/")
	}
	return "main"
}

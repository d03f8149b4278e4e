package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/dpctl/dpctl/internal/ghfake"
	"github.com/dpctl/dpctl/schema"
)

// commentAtScale edits every view, so that each has a diff and an impact too.
func commentAtScale(l *lab) ([]row, error) {
	const views, limit = 3000, 2 * time.Second
	p, err := l.synthetic(schema.BigQuery, views)
	if err != nil {
		return nil, err
	}
	for _, args := range []string{"init -q -b main", "add .", "-c user.name=Bench -c user.email=bench@example.com commit -qm First"} {
		git := l.command("git", append([]string{"-C", p.dir}, strings.Fields(args)...)...)
		git.Env = append(git.Env, "GIT_CONFIG_GLOBAL="+os.DevNull)
		if _, _, err := measure(git); err != nil {
			return nil, err
		}
	}
	if err := editEveryView(p.dir); err != nil {
		return nil, err
	}

	github := ghfake.New()
	defer github.Close()
	pull, event := ghfake.Pull{Number: 1, Head: "c1"}, filepath.Join(l.dir, "event.json")
	github.SetPull(pull)
	if err := os.WriteFile(event, pull.Event(), 0o666); err != nil {
		return nil, err
	}
	used, err := interleave(5, func() (usage, error) {
		summary, err := os.MkdirTemp(l.dir, "step-")
		if err != nil {
			return usage{}, err
		}
		command := l.command(l.binary, "-C", p.dir, "plan", "--offline", "--base", "main", "--comment")
		command.Env = append(command.Env, "GITHUB_API_URL="+github.URL(), "GITHUB_REPOSITORY="+ghfake.Repository,
			"GITHUB_TOKEN="+ghfake.ActionsToken, "GITHUB_EVENT_PATH="+event, "GITHUB_STEP_SUMMARY="+filepath.Join(summary, "summary.md"))
		used, _, err := measure(command)
		return used, err
	})
	if err != nil {
		return nil, err
	}

	// The fake refuses a comment that is too long.
	comments := github.Comments(pull.Number)
	if len(comments) != 1 || !strings.Contains(comments[0].Body, fmt.Sprintf("%d to update", views)) {
		return nil, fmt.Errorf("want one comment on %d changes, got %.300v", views, comments)
	}
	return []row{{
		subject: "`plan --offline --comment`, 3,000 edited views", figure: used[0].String(),
		target: "under " + limit.String(), verdict: metIf(used[0].wall < limit),
	}}, nil
}

func editEveryView(dir string) error {
	return filepath.WalkDir(dir, func(name string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(name) != ".sql" {
			return err
		}
		sql, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		return os.WriteFile(name, append(sql, "\nLIMIT 1000000\n"...), 0o666)
	})
}

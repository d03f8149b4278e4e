package review

import (
	"context"
	"fmt"
	"net/http"

	"github.com/google/go-github/v60/github"
)

// pullRequest is the little that dpctl reads of one. The library's type holds whole repositories, and fails on any
// field of theirs that has changed shape, as on a custom property with several values.
type pullRequest struct {
	Number   int    `json:"number"`
	Merged   bool   `json:"merged"` // lists lack it
	MergedAt string `json:"merged_at"`
	MergedAs string `json:"merge_commit_sha"`
	Head     branch `json:"head"`
	Base     branch `json:"base"`
	User     struct {
		Login string `json:"login"`
	} `json:"user"`
}

type branch struct {
	Name       string `json:"ref"`
	Commit     string `json:"sha"`
	Repository struct {
		Name string `json:"full_name"` // empty once a fork is deleted
	} `json:"repo"`
}

func (p pullRequest) merged() bool { return p.Merged || p.MergedAt != "" }

// get reads something of the run's repository.
func get[T any](ctx context.Context, client *github.Client, r *Run, path string) (value T, _ *github.Response, err error) {
	request, err := client.NewRequest(http.MethodGet, "repos/"+r.owner+"/"+r.repository+"/"+path, nil)
	if err != nil {
		return value, nil, err
	}
	response, err := client.Do(ctx, request, &value)
	return value, response, err
}

// currentPull returns the run's pull request as it is now.
func (c *caller) currentPull(ctx context.Context) (pull pullRequest, err error) {
	err = c.read(ctx, func(client *github.Client) (response *github.Response, err error) {
		pull, response, err = get[pullRequest](ctx, client, c.Run, fmt.Sprintf("pulls/%d", c.pull))
		return response, err
	})
	return pull, err
}

// mergedPull returns nil if the commit was pushed with no pull request. Open ones that hold it are listed too.
func (c *caller) mergedPull(ctx context.Context) (found *pullRequest, err error) {
	pulls, err := readPages(ctx, c, func(client *github.Client, page github.ListOptions) ([]pullRequest, *github.Response, error) {
		return get[[]pullRequest](ctx, client, c.Run, fmt.Sprintf("commits/%s/pulls?per_page=%d&page=%d", c.Commit, page.PerPage, page.Page))
	})
	for _, pull := range pulls {
		switch base := pull.Base.Name; {
		case !pull.merged():
		case pull.MergedAs == c.Commit:
			return &pull, nil
		case found == nil && (c.branch == "" || base == "" || base == c.branch):
			found = &pull
		}
	}
	return found, err
}

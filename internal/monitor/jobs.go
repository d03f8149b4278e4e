package monitor

import (
	"context"
	"slices"

	"github.com/dpctl/dpctl/internal/jobs"
	"github.com/dpctl/dpctl/schema"
)

func watchedJobs(p *schema.Project) []*schema.Job {
	return slices.DeleteFunc(slices.Clone(p.Jobs), func(job *schema.Job) bool { return job.Every.Value == 0 })
}

func jobNames(p *schema.Project) (names []string) {
	for _, job := range watchedJobs(p) {
		names = append(names, job.Name)
	}
	return names
}

func lookAtJobs(ctx context.Context, r *run) []Result {
	return gather(watchedJobs(r.Project), func(job *schema.Job) []Result {
		if !r.wants(job.Name) {
			return nil
		}
		defer r.takeTurn()()
		result := Result{Name: job.Name, Kind: "job", Status: Pass, Description: job.Description, Owners: job.Owners}
		if history, err := jobs.History(ctx, r.warehouse, r.Project.Warehouse, job.Name); err != nil {
			result = result.erred(err)
		} else if reason := jobs.Overdue(job, history, r.Now); reason != "" {
			result = result.failed(reason)
		}
		return []Result{result}
	})
}

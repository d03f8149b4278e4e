package bigquery

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"time"

	"cloud.google.com/go/bigquery"
	"google.golang.org/api/googleapi"

	"github.com/dpctl/dpctl/schema"
)

// jobLabel marks dpctl's own jobs, so that usage reports can leave them out. Its value is the warehouse's name.
const jobLabel = "dpctl"

// submission starts a job under the given id.
type submission func(context.Context, bigquery.JobIDConfig) (*bigquery.Job, error)

// jobError is the failure of a job that ran to its end, and so changed nothing.
type jobError struct{ error }

func (e jobError) Unwrap() error { return e.error }

// errJobLost marks a job that started, and whose end is unknown.
var errJobLost = errors.New("wait for the job")

func newJobID(location string) bigquery.JobIDConfig {
	return bigquery.JobIDConfig{JobID: "dpctl_" + rand.Text(), Location: location}
}

func (w *Warehouse) newQuery(sql string) *bigquery.Query {
	query := w.client.Query(sql)
	query.Labels = map[string]string{jobLabel: w.config.Name}
	query.MaxBytesBilled = w.config.MaxBytesBilled
	return query
}

// runJob runs a job to its end. One that failed for a passing reason is run again, which takes a new id.
func (w *Warehouse) runJob(ctx context.Context, send sender, location string, submit submission) (*bigquery.Job, error) {
	for limited, failing := w.newBackoff(), w.newBackoff(); ; {
		job, err := w.startJob(ctx, send, newJobID(location), submit)
		if err != nil {
			return nil, err
		}
		status, err := w.awaitJob(ctx, job)
		if err != nil {
			return nil, err
		}
		err = status.Err() // a job that is done has not always succeeded
		switch {
		case err == nil:
			return job, nil
		case isRateLimit(err) && limited.wait(ctx, w.patience.rateLimit):
		case isServerFault(err) && failing.wait(ctx, w.patience.outage):
		default:
			return nil, jobError{plain(err)}
		}
	}
}

// startJob starts a job exactly once: if a repeated request finds the id taken, the first one got through.
func (w *Warehouse) startJob(ctx context.Context, send sender, id bigquery.JobIDConfig, submit submission) (job *bigquery.Job, err error) {
	err = send(ctx, jobsInsert, func(ctx context.Context) (err error) {
		job, err = submit(ctx, id)
		return err
	})
	if isDuplicate(err) {
		err = w.call(ctx, jobsGet, func(ctx context.Context) (err error) {
			job, err = w.client.JobFromIDLocation(ctx, id.JobID, id.Location)
			return err
		})
	}
	return job, err
}

// awaitJob polls until the job is done. If the context ends first, it asks BigQuery to cancel the job.
func (w *Warehouse) awaitJob(ctx context.Context, job *bigquery.Job) (*bigquery.JobStatus, error) {
	status, pause := job.LastStatus(), w.newBackoff()
	for first := true; status == nil || !status.Done(); first = false {
		if !first {
			pause.wait(ctx, math.MaxInt64)
		}
		err := w.call(ctx, jobsGet, func(ctx context.Context) (err error) {
			status, err = job.Status(ctx)
			return err
		})
		if err != nil {
			if ctx.Err() != nil {
				cancelCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
				_ = job.Cancel(cancelCtx) // only ever a request, and the caller treats the outcome as unknown
				cancel()
			}
			return nil, fmt.Errorf("%w %s: %w", errJobLost, job.ID(), err)
		}
	}
	return status, nil
}

func (w *writer) runWritingJob(ctx context.Context, location string, submit submission) error {
	ctx, cancel := context.WithTimeout(ctx, w.patience.job)
	defer cancel()
	wroteBefore := w.wrote
	_, err := w.runJob(ctx, w.write, location, submit)
	if _, failed := errors.AsType[jobError](err); failed {
		w.wrote = wroteBefore
	}
	return err
}

// execute runs one DDL statement.
func (w *writer) execute(ctx context.Context, location, statement string) error {
	return w.runWritingJob(ctx, location, func(ctx context.Context, id bigquery.JobIDConfig) (*bigquery.Job, error) {
		query := w.newQuery(statement)
		query.JobIDConfig = id
		return query.Run(ctx)
	})
}

// load writes lines of JSON to a table that exists. A load job is free and atomic.
func (w *writer) load(ctx context.Context, table schema.Name, location string, columns bigquery.Schema, disposition bigquery.TableWriteDisposition, lines []byte) error {
	return w.runWritingJob(ctx, location, func(ctx context.Context, id bigquery.JobIDConfig) (*bigquery.Job, error) {
		source := bigquery.NewReaderSource(bytes.NewReader(lines))
		source.SourceFormat, source.Schema = bigquery.JSON, columns
		loader := w.client.DatasetInProject(w.projectOf(table), table.Dataset).Table(table.Object).LoaderFrom(source)
		loader.JobIDConfig, loader.Labels = id, map[string]string{jobLabel: w.config.Name}
		loader.CreateDisposition, loader.WriteDisposition = bigquery.CreateNever, disposition
		loader.MediaOptions = []googleapi.MediaOption{googleapi.ChunkSize(0)} // one request, and no 16 MB buffer
		return loader.Run(ctx)
	})
}

package main

import (
	"fmt"

	"github.com/dpctl/dpctl/schema"
)

func lintAtScale(l *lab) ([]row, error) {
	const mostMegabytes = 500
	small, err := l.synthetic(schema.BigQuery, 1000)
	if err != nil {
		return nil, err
	}
	large, err := l.synthetic(schema.BigQuery, 10_000)
	if err != nil {
		return nil, err
	}
	used, err := interleave(7, large.lint, small.lint)
	if err != nil {
		return nil, err
	}
	if err := large.checkAnalysis(); err != nil {
		return nil, err
	}
	megabytes := used[0].peakBytes / 1e6
	return []row{
		withinRow("`lint`, 10,000 BigQuery views", used[0], "1,000 views", used[1], 12),
		{
			subject: "Its peak memory", figure: fmt.Sprintf("%d MB", megabytes),
			target: fmt.Sprintf("under %d MB", mostMegabytes), verdict: metIf(megabytes < mostMegabytes),
		},
	}, nil
}

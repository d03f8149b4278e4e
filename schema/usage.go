package schema

import "strings"

// Usage says where the history of queries is kept, whose to leave out, and what they may cost.
type Usage struct {
	BytesPerDay int64 // 0 for no budget
	// AuditLog is a table that a log sink fills, or a wildcard over its shards. It is zero for the service's own history.
	AuditLog Name
	// Ignore holds principals and object names, in which * stands for any text.
	Ignore []string
	Range  Range
}

func decodeUsage(b *block) {
	u := &Usage{Range: b.at(), Ignore: b.texts("ignore")}
	u.BytesPerDay = parsed(b, "bytes_per_day", b.text("bytes_per_day"), parseSize)
	for _, pattern := range u.Ignore {
		if strings.Trim(pattern, "*") == "" {
			b.fail(b.of("ignore"), `%q would ignore everyone; name a principal or some objects, as in "scratch.tmp_*"`, pattern)
		}
	}
	u.AuditLog = parsed(b, "audit_log", b.text("audit_log"), b.project.Warehouse.ParseName)
	switch log := u.AuditLog; {
	case log == Name{}:
	case !b.language.hasProjects:
		b.fail(b.of("audit_log"), "audit_log is for BigQuery; remove it")
	case strings.Contains(log.Object, ".") || strings.Contains(strings.TrimSuffix(log.String(), "*"), "*"):
		b.fail(b.of("audit_log"), `write audit_log as "dataset.table" or "project:dataset.table", with * only at the end`)
	}
	if b.claim(b.labelsOf("usage"), "", "a usage block", b.at()) {
		b.project.Usage = u
	}
}

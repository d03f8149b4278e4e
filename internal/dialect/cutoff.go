package dialect

import (
	"strings"
	"time"
)

// Cutoffs spells the moment before which rows are too old.
type Cutoffs interface {
	// Cutoff returns a literal of the column's own type, so that no session's time zone plays a part. A column that has
	// no zone is read in the given one. It is not ok for a type that holds no time.
	Cutoff(typeName string, at time.Time, zone *time.Location) (literal string, ok bool)
}

const microseconds = "2006-01-02 15:04:05.999999"

// wallClock never passes a time that is yet to come again, as one in the hour before clocks go back is.
func wallClock(at time.Time, zone *time.Location) time.Time {
	_, offset := at.In(zone).Zone()
	_, soon := at.Add(2 * time.Hour).In(zone).Zone()
	return at.UTC().Add(time.Duration(min(offset, soon)) * time.Second)
}

// Cutoff implements Cutoffs. A date is too old only once all of its day is.
func (Postgres) Cutoff(typeName string, at time.Time, zone *time.Location) (string, bool) {
	switch {
	case typeName == "date":
		return "DATE '" + wallClock(at, zone).Format(time.DateOnly) + "'", true
	case !strings.HasPrefix(typeName, "timestamp") || !strings.HasSuffix(typeName, "time zone"):
		return "", false
	case strings.HasSuffix(typeName, "without time zone"):
		return "TIMESTAMP '" + wallClock(at, zone).Format(microseconds) + "'", true
	}
	return "TIMESTAMPTZ '" + at.UTC().Format(microseconds) + "+00'", true
}

// Cutoff implements Cutoffs.
func (BigQuery) Cutoff(typeName string, at time.Time, zone *time.Location) (string, bool) {
	switch typeName {
	case "DATE":
		return "DATE '" + wallClock(at, zone).Format(time.DateOnly) + "'", true
	case "DATETIME":
		return "DATETIME '" + wallClock(at, zone).Format(microseconds) + "'", true
	case "TIMESTAMP":
		return "TIMESTAMP '" + at.UTC().Format(microseconds) + "+00'", true
	}
	return "", false
}

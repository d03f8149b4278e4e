package schema

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Duration is a span of time that remembers its spelling, because hazard ids quote it.
type Duration struct {
	Value time.Duration
	Text  string
}

var (
	quantityPattern = regexp.MustCompile(`^(\d+(?:\.\d+)?)\s*([a-z]*)$`)
	durationUnits   = map[string]time.Duration{"s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour}
	// BigQuery bills in powers of two and calls them GB and TB, so both spellings mean those.
	sizeUnits = map[string]float64{
		"": 1, "b": 1, "kb": 1 << 10, "mb": 1 << 20, "gb": 1 << 30, "tb": 1 << 40, "pb": 1 << 50,
		"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40, "pib": 1 << 50,
	}
)

func splitQuantity(text string) (amount float64, unit string) {
	match := quantityPattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if match == nil {
		return 0, ""
	}
	amount, _ = strconv.ParseFloat(match[1], 64) // the pattern admits only numbers
	return amount, match[2]
}

// ParseDuration reads "90m", "24h" or "14d".
func ParseDuration(text string) (Duration, error) {
	amount, unit := splitQuantity(text)
	value := amount * float64(durationUnits[unit])
	switch {
	case strings.HasSuffix(strings.TrimSpace(text), "M"):
		return Duration{}, fmt.Errorf(`%q could mean minutes or months: write minutes as "90m", and months in days, as "180d"`, text)
	case value < float64(time.Second):
		return Duration{}, fmt.Errorf(`%q is not a duration: write a positive number and one unit, such as "90m", "24h" or "14d"`, text)
	case value >= math.MaxInt64:
		return Duration{}, fmt.Errorf("%q is too long: the limit is 106751d", text)
	}
	return Duration{Value: time.Duration(value).Round(time.Second), Text: strconv.FormatFloat(amount, 'f', -1, 64) + unit}, nil
}

// DurationOf spells a duration in the largest unit that divides it.
func DurationOf(value time.Duration) Duration {
	for _, unit := range []string{"d", "h", "m"} {
		if size := durationUnits[unit]; value%size == 0 {
			return Duration{Value: value, Text: strconv.FormatInt(int64(value/size), 10) + unit}
		}
	}
	return Duration{Value: value, Text: strconv.FormatFloat(value.Seconds(), 'f', -1, 64) + "s"}
}

func parseSize(text string) (int64, error) {
	amount, unit := splitQuantity(text)
	bytes := amount * sizeUnits[unit]
	if bytes < 1 || bytes >= math.MaxInt64 {
		return 0, fmt.Errorf(`%q is not a size: write a positive number and a unit, such as "500MB", "100GB" or "2TB"`, text)
	}
	return int64(bytes), nil
}

func parseTime(text string) (time.Time, error) {
	for _, layout := range []string{time.DateOnly, time.RFC3339, "2006-01-02T15:04:05", time.DateTime} {
		if t, err := time.Parse(layout, strings.TrimSpace(text)); err == nil {
			return t.UTC().Truncate(time.Millisecond), nil // BigQuery stores no finer
		}
	}
	return time.Time{}, fmt.Errorf(`%q is not a time: write it as "2030-01-31" or "2030-01-31T12:00:00Z"`, text)
}

package bigquery

import (
	"errors"
	"regexp"
	"strings"

	"cloud.google.com/go/bigquery"

	"github.com/dpctl/dpctl/warehouse"
)

var (
	// These messages are about the SQL. Any other can hold a row's value anywhere, since ERROR() gives its own text.
	aboutTheSQL  = regexp.MustCompile(`^(Syntax error|Unrecognized name|No matching signature|Function not found|Name \S+ not found|Field name|Column name)`)
	notFound     = regexp.MustCompile(`^Not found: (Table|View|Dataset|Project|Function|Routine|Model|Connection|Files|URIs?) `)
	accessDenied = regexp.MustCompile(`^Access Denied: (Table|View|Dataset|Project|Routine|Model|Connection|BigQuery)\b`)
	// knownFailure matches the fixed words with which a failure on some row starts.
	knownFailure = regexp.MustCompile(`(?i)^(Bad (int64|double|bool) value|Invalid (date|datetime|time|timestamp|(BIG)?NUMERIC value|time zone)\b|` +
		`division by zero|(int64|double|(big)?numeric) overflow|Floating point error|Failed to parse input string|Cannot parse regular expression|` +
		`Array index|Array cannot have a null element|Scalar subquery produced more than one element|Required field \w+ cannot be null|` +
		`UPDATE/MERGE must match at most one source row for each target row|Error while reading (table|data)|Assertion failed)`)
	contention = regexp.MustCompile(`(?i)concurrent update|Too many DML statements outstanding|Transaction is aborted`)
)

// statementError classes a refusal, and leaves any other error, whose outcome is unknown, as it is.
func statementError(err error, parameters []string) error {
	_, jobFailed := errors.AsType[jobError](err)
	_, dryRunFailed := errors.AsType[*bigquery.Error](err)
	if errors.Is(err, errJobLost) || !jobFailed && !dryRunFailed && !wasRefused(err) {
		return err
	}
	refusal := &warehouse.StatementError{Message: err.Error()}
	switch message := strings.TrimPrefix(refusal.Message, "Query error: "); {
	case strings.Contains(message, "streaming buffer"):
		refusal.Cause = warehouse.StreamingBuffer
	case missingPartitionFilter.MatchString(message):
		refusal.Cause = warehouse.NeedsFilter
	case reason(err) == "bytesBilledLimitExceeded":
		refusal.Cause = warehouse.OverByteCap
	case contention.MatchString(message) || isRateLimit(err):
		refusal.Cause = warehouse.Contended
	case isNotFound(err) || notFound.MatchString(message):
		refusal.Cause = warehouse.MissingObject
	case isDenied(err) || accessDenied.MatchString(message):
		refusal.Cause = warehouse.Denied
	case reason(err) == "timeout" || reason(err) == "stopped" && strings.Contains(message, "timed out"):
		refusal.Cause = warehouse.TimedOut
	case aboutTheSQL.MatchString(message):
		refusal.Cause = warehouse.InvalidSQL
	case isOverLimit(err):
	case jobFailed:
		refusal.Message = withoutValues(message, reason(err))
	case isInvalid(err) && len(parameters) == 0:
		refusal.Cause = warehouse.InvalidSQL
	}
	for _, parameter := range parameters {
		const shortestSecret = 4 // replacing anything shorter would only garble the message
		if len(parameter) >= shortestSecret {
			refusal.Message = strings.ReplaceAll(refusal.Message, parameter, "[a parameter]")
		}
	}
	return refusal
}

// withoutValues keeps of a failed job's message only the words that are known to be BigQuery's own.
func withoutValues(message, reason string) string {
	switch known := knownFailure.FindString(message); known {
	case "":
		return "the job failed (" + reason + "); its message can hold a row's values, so it is only in BigQuery's job history"
	case message:
		return message
	default:
		return known + " [a row's value]"
	}
}

package alert

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	longestMessage = 30_000 // Slack cuts at 40,000 characters
	longestLine    = 3_000
	longestOwners  = 2_000 // so that any one event fits a message, even when escaped
	attempts       = 3
	requestTimeout = 5 * time.Second
	longestPause   = 5 * time.Second
)

// With these three escaped, no text can mention anyone or make a link that hides its target.
var slackText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

const untrackedNote = "This is untracked, because dpctl cannot use its alert log in the warehouse: it repeats on each run that fails, and no RECOVERED may follow."

// message gives every event its line before any gets its detail, so that a long detail cannot crowd a failure out.
// It also returns how many of the events, from the first, had room.
func message(warehouse string, events []event, tracked bool) (text string, included int) {
	var lines []string
	room := longestMessage
	for _, e := range events {
		line := slackText.Replace(e.line())
		if len(line) >= room {
			break
		}
		lines, room = append(lines, line), room-len(line)-1
	}
	included = len(lines)
	for i := range lines {
		if detail := strings.TrimRight(events[i].Detail, "\n"); detail != "" && events[i].Failing {
			detail = slackText.Replace("\n    " + strings.ReplaceAll(detail, "\n", "\n    "))
			if len(detail) <= room {
				lines[i], room = lines[i]+detail, room-len(detail)
			}
		}
	}
	if left := len(events) - included; left > 0 && tracked {
		lines = append(lines, fmt.Sprintf("… and %d more, which the next run will send.", left))
	} else if left > 0 {
		lines = append(lines, fmt.Sprintf("… and %d more. The run's own output has them all.", left))
	}
	if !tracked {
		lines = append(lines, untrackedNote)
	}
	return "dpctl (" + warehouse + ")\n" + strings.Join(lines, "\n"), included
}

func shorten(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}

func (e event) line() string {
	word := "RECOVERED"
	if e.Notice {
		word = "NOTICE"
	} else if e.Failing {
		word = "FAILING"
	}
	line := word + " " + e.Title
	if e.Reason != "" {
		line += ": " + e.Reason
	}
	line = shorten(line, longestLine)
	if len(e.Owners) > 0 {
		line += " (for " + shorten(strings.Join(e.Owners, ", "), longestOwners) + ")"
	}
	return strings.Join(strings.Fields(line), " ")
}

// post delivers a message. The webhook's URL is its password, so no error holds any of it.
func post(ctx context.Context, webhook, text string) error {
	body, err := json.Marshal(struct {
		Text        string `json:"text"`
		Markdown    bool   `json:"mrkdwn"`
		UnfurlLinks bool   `json:"unfurl_links"`
	}{Text: text})
	for attempt := 1; err == nil; attempt++ {
		var pause time.Duration
		if pause, err = postOnce(ctx, strings.TrimSpace(webhook), body); err == nil {
			return nil
		}
		if pause < 0 || pause > longestPause || attempt == attempts {
			break
		}
		select {
		case <-time.After(pause):
			err = nil
		case <-ctx.Done():
		}
	}
	return fmt.Errorf("cannot post to DPCTL_SLACK_WEBHOOK: %w", err)
}

// postOnce returns how long to wait before another try, or a negative pause when there should be none.
func postOnce(ctx context.Context, webhook string, body []byte) (time.Duration, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, webhook, bytes.NewReader(body))
	if err != nil || request.URL.Host == "" {
		return -1, errors.New("it is not a URL")
	}
	request.Header.Set("Content-Type", "application/json")
	// Slack redirects an unknown webhook to a page that answers 200.
	client := http.Client{Timeout: requestTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok && failure.Timeout() {
		return -1, errors.New("it did not answer in time")
	} else if err != nil {
		return -1, errors.New("it cannot be reached")
	}
	_ = response.Body.Close()
	if response.StatusCode/100 == 2 {
		return 0, nil
	}
	err = fmt.Errorf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	if seconds, malformed := strconv.Atoi(response.Header.Get("Retry-After")); response.StatusCode == http.StatusTooManyRequests && malformed == nil {
		return time.Duration(seconds) * time.Second, err
	}
	return -1, err
}

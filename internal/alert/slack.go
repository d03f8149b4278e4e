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
	attempts       = 3
	requestTimeout = 5 * time.Second
	longestPause   = 5 * time.Second
)

// With these three escaped, no text can mention anyone or make a link that hides its target.
var slackText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// message gives every event its line before any gets its detail, so that a long detail cannot crowd a failure out.
func message(warehouse string, events []event) string {
	var lines []string
	room := longestMessage
	for i, e := range events {
		line := slackText.Replace(e.line())
		if room -= len(line) + 1; room < 0 {
			lines = append(lines, fmt.Sprintf("… and %d more. The run's own output has them all.", len(events)-i))
			break
		}
		lines = append(lines, line)
	}
	for i := range lines {
		if detail := strings.TrimRight(events[i].Detail, "\n"); detail != "" && events[i].Failing {
			detail = slackText.Replace("\n    " + strings.ReplaceAll(detail, "\n", "\n    "))
			if len(detail) <= room {
				lines[i], room = lines[i]+detail, room-len(detail)
			}
		}
	}
	return "dpctl (" + warehouse + ")\n" + strings.Join(lines, "\n")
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
	if len(line) > longestLine {
		line = strings.ToValidUTF8(line[:longestLine], "") + "…"
	}
	if len(e.Owners) > 0 {
		line += " (for " + strings.Join(e.Owners, ", ") + ")"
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
	return fmt.Errorf("cannot post to DPCTL_SLACK_WEBHOOK, so the next run will try again: %w", err)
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

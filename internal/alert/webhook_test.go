package alert

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

func TestPostRetriesWhatMayPassAndExplainsTheRest(t *testing.T) {
	type reply struct {
		status           int // 0 drops the connection
		body, retryAfter string
	}
	for name, c := range map[string]struct {
		replies []reply
		want    string
	}{
		"a fault of Slack's":     {[]reply{{status: 500, body: "rollup_error"}, {status: 200}}, ""},
		"a dropped connection":   {[]reply{{}, {status: 200}}, ""},
		"a rate limit":           {[]reply{{status: 429, retryAfter: "0"}, {status: 429}, {status: 200}}, ""},
		"a long rate limit":      {[]reply{{status: 429, retryAfter: "30"}}, "answered 429 Too Many Requests"},
		"an outage":              {[]reply{{status: 503}, {status: 503}, {status: 503}}, "answered 503 Service Unavailable"},
		"an archived channel":    {[]reply{{status: 410, body: "channel_is_archived"}}, "410 Gone: its channel is archived"},
		"a page with the secret": {[]reply{{status: 404, body: "hunter2"}}, "answered 404 Not Found"},
		"a redirect":             {[]reply{{status: 302}}, "answered 302 Found"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var requests atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				r := c.replies[min(int(requests.Add(1)), len(c.replies))-1]
				if r.status == 0 {
					panic(http.ErrAbortHandler)
				}
				w.Header().Set("Retry-After", r.retryAfter)
				w.Header().Set("Location", "/elsewhere")
				w.WriteHeader(r.status)
				_, _ = io.WriteString(w, r.body)
			}))
			defer server.Close()

			err := post(t.Context(), server.URL+"/services/hunter2", "text")
			if text := fmt.Sprint(err); (err == nil) != (c.want == "") || !strings.HasSuffix(text, c.want) || strings.Contains(text, "hunter2") {
				t.Errorf("got %v, want %q", err, c.want)
			}
			if got := int(requests.Load()); got != len(c.replies) {
				t.Errorf("made %d requests, want %d", got, len(c.replies))
			}
		})
	}
}

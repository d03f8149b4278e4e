package bigquery

import (
	"net/http"
	"sync/atomic"
	"time"
)

// serverClock tells the service's time from the Date of its replies. Leases and expiries are judged by it, because
// a wrong local clock would steal a live lease or delete a table.
type serverClock struct {
	next   http.RoundTripper
	offset atomic.Int64
}

func (c *serverClock) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := c.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		c.offset.Store(int64(time.Until(date)))
	}
	return response, nil
}

// now is up to a second behind. It follows the wall clock, which keeps running while a laptop sleeps.
func (c *serverClock) now() time.Time {
	return time.Now().UTC().Add(time.Duration(c.offset.Load()))
}

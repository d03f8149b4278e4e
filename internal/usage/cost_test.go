package usage

import (
	"maps"
	"testing"
	"time"

	"github.com/dpctl/dpctl/warehouse"
)

func TestBytesAreDatedWithoutLossOrRepeat(t *testing.T) {
	at := func(day, hour int) time.Time { return time.Date(2030, 1, day, hour, 0, 0, 0, time.UTC) }
	counter := warehouse.Activity{From: at(1, 12), LastFrom: at(1, 12), To: at(3, 12), Bytes: 1001}
	job := warehouse.Activity{From: at(1, 23), LastFrom: at(2, 1), To: at(2, 1), Bytes: 7}
	for name, c := range map[string]struct{ got, want shares }{
		"a counter":               {spread(counter, at(1, 0)), shares{"2030-01-01": 250, "2030-01-02": 500, "2030-01-03": 251}},
		"a counter, in part":      {spread(counter, at(2, 12)), shares{"2030-01-02": 250, "2030-01-03": 251}},
		"a job over midnight":     {spread(job, at(1, 0)), shares{"2030-01-02": 7}},
		"a job before the period": {spread(job, at(2, 2)), nil},
	} {
		if !maps.Equal(c.got, c.want) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}

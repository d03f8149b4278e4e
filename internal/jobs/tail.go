package jobs

import (
	"os"
	"regexp"
	"strings"
	"sync"
)

// outputTail keeps the end of what is written to it.
type outputTail struct {
	mutex sync.Mutex
	data  []byte
	cut   bool
}

const (
	tailBytes = 2000
	tailLines = 20
)

func (t *outputTail) Write(data []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.cut = t.cut || len(t.data)+len(data) > tailBytes
	t.data = append(t.data, data[max(len(data)-tailBytes, 0):]...)
	t.data = t.data[max(len(t.data)-tailBytes, 0):]
	return len(data), nil
}

var (
	terminalCodes = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]`)
	urlPassword   = regexp.MustCompile(`(://[^:/@\s]*:)\S*@`)
	secretName    = regexp.MustCompile(`(?i)TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIAL|WEBHOOK|(^|_)KEY($|_)|DATABASE_URL`)
)

// String returns the last whole lines, without colours, passwords in URLs or the values of secret-looking variables.
func (t *outputTail) String() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	text := strings.ToValidUTF8(string(t.data), "")
	// The cut may have fallen inside a secret, which could then not be recognised.
	if end := strings.IndexAny(text, "\n \t"); t.cut {
		text = text[max(end+1, 0):]
	}
	for _, variable := range os.Environ() {
		const shortestSecret = 6
		if name, value, _ := strings.Cut(variable, "="); secretName.MatchString(name) && len(value) >= shortestSecret {
			text = strings.ReplaceAll(text, value, "***")
		}
	}
	text = urlPassword.ReplaceAllString(terminalCodes.ReplaceAllString(text, ""), "$1***@")
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	return strings.Join(lines[max(len(lines)-tailLines, 0):], "\n")
}

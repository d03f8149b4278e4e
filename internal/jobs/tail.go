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
	// keptBytes is more than is sent, so that secrets are looked for before the text is cut to size.
	keptBytes = 16 << 10
	tailBytes = 2000
	tailLines = 20
)

func (t *outputTail) Write(data []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.cut = t.cut || len(t.data)+len(data) > keptBytes
	t.data = append(t.data, data[max(len(data)-keptBytes, 0):]...)
	t.data = t.data[max(len(t.data)-keptBytes, 0):]
	return len(data), nil
}

var terminalCodes = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]`)

func plainText(text string) string {
	return terminalCodes.ReplaceAllString(strings.ToValidUTF8(text, ""), "")
}

// String returns the last whole lines, without colours, passwords in URLs or the values of secret-looking variables.
func (t *outputTail) String() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	text := withoutSecrets(plainText(string(t.data)), t.cut, os.Environ())
	if len(text) > tailBytes {
		text = strings.ToValidUTF8(text[len(text)-tailBytes:], "")
	}
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	return strings.Join(lines[max(len(lines)-tailLines, 0):], "\n")
}

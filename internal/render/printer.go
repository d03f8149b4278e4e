// Package render writes findings, plans and lineage for terminals and for other programs.
package render

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"
)

// FormatVersion is the version of every JSON report. Keys are added within a version, and never renamed.
const FormatVersion = 1

// JSON writes a report.
func JSON[T any](w io.Writer, report T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(report)
}

// Style is an ANSI graphic rendition.
type Style string

// The styles.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Faint  Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// Printer writes lines for a person to read.
type Printer struct {
	out    *bufio.Writer
	colour bool
}

// NewPrinter returns a Printer, which must be flushed.
func NewPrinter(w io.Writer, colour bool) *Printer {
	return &Printer{out: bufio.NewWriterSize(w, 64<<10), colour: colour}
}

// Flush writes what is pending, and returns the first error of any write.
func (p *Printer) Flush() error { return p.out.Flush() }

// Print writes a part of a line. Whatever the arguments hold, they stay text on that line.
func (p *Printer) Print(style Style, format string, args ...any) {
	text := Clean(fmt.Sprintf(format, args...))
	if p.colour && style != Plain && text != "" {
		text = "\x1b[" + string(style) + "m" + text + "\x1b[0m"
	}
	_, _ = p.out.WriteString(text) // Flush reports it
}

// Line writes the rest of a line, and ends it.
func (p *Printer) Line(style Style, format string, args ...any) {
	p.Print(style, format, args...)
	p.Blank()
}

// Blank ends the line.
func (p *Printer) Blank() { _ = p.out.WriteByte('\n') }

// Clean makes text safe for one line of a terminal or of a CI log: it cannot move the cursor, reorder the line,
// or start a workflow command.
func Clean(text string) string {
	text = strings.Map(func(r rune) rune {
		switch {
		case r == '\t':
			return r
		case r == '\n' || r == '\r':
			return ' '
		case unicode.IsControl(r) || r > unicode.MaxASCII && unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
	const zeroWidthSpace = "\u200b"
	if strings.HasPrefix(strings.TrimSpace(text), "::") {
		text = strings.Replace(text, "::", ":"+zeroWidthSpace+":", 1)
	}
	return strings.ReplaceAll(text, "##[", "##"+zeroWidthSpace+"[")
}

// Count returns "1 view" or "2 views".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

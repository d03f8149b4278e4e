package postgres

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dpctl/dpctl/lineage/internal/statement"
)

// disagreement is true when the fast path takes text, and the lexer does not give the same tokens.
func disagreement(text string) bool {
	fast, ok := statement.ScanPlain(text, plain)
	if !ok || statement.CheckText(text) != nil {
		return false
	}
	exact, problem := lex(text)
	return problem != nil || !slices.Equal(fast.Tokens, exact.Tokens)
}

const ordinarySQL = "SELECT t.a, f(1.5, 'é;')[0] /* b */ FROM d.t -- c\nWHERE a <= -1 || '';"

func TestOrdinarySQLIsPlain(t *testing.T) {
	if _, ok := statement.ScanPlain(ordinarySQL, plain); !ok || disagreement(ordinarySQL) {
		t.Errorf("taken: %t, differs from the lexer: %t", ok, disagreement(ordinarySQL))
	}
}

// FuzzPlainPieces tries short runs of the characters that lexers disagree about.
func FuzzPlainPieces(f *testing.F) {
	pieces := append(strings.Fields("a e r b x U U& select 1 0 1.5 . , ; ( ) [ ] ' '' 'a' \" \"a\" ` `a` \\ - -- / * /* */ < > = ! | : + # $ @ é"), " ", "\n", "\r")
	f.Add([]byte(strings.Repeat(ordinarySQL, 8)))
	f.Fuzz(rapid.MakeFuzz(func(t *rapid.T) {
		if text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 8).Draw(t, "pieces"), ""); disagreement(text) {
			t.Fatalf("the fast path and the lexer disagree on %q", text)
		}
	}))
}

func FuzzPlain(f *testing.F) {
	for _, seed := range []string{ordinarySQL, "'a'\n'b'", "a.1", "1e5", "/* /* */ ; */", "/*/ ; */", "a--;\r;", "r'a'", "U&'a'", `'a\';'`, `"a"";"`, "''';'''"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if disagreement(text) {
			t.Errorf("the fast path and the lexer disagree on %q", text)
		}
	})
}

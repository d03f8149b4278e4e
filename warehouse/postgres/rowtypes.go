package postgres

import (
	"regexp"
	"strings"

	"github.com/dpctl/dpctl/schema"
)

func isAnonymousRow(t schema.Type) bool { return t.Name == "record" || t.Name == "record[]" }

func namedRow(anonymous schema.Type, object schema.Name) schema.Type {
	return typeCache{}.parse(qualified(object) + strings.TrimPrefix(anonymous.Name, "record"))
}

// mentions returns every dotted pair of names in SQL, and in its literals that are cast to a relation or a type.
// A bare name counts, in public, only where it is the type of a cast.
func mentions(sql string) (names []schema.Name) {
	words := splitWords(sql)
	at := func(i int) string {
		if i < 0 || i >= len(words) {
			return ""
		}
		return words[i]
	}
	for i, word := range words {
		switch {
		case word[0] == '\'':
			if cast := identifier(at(i + 3)); at(i+1) == ":" && (cast == "regclass" || cast == "regtype") {
				names = append(names, mentions("::"+strings.Trim(word, "'"))...)
			}
		case word[0] != '"' && !isNameByte(word[0]), at(i-1) == ".":
		case at(i+1) == ".":
			names = append(names, schema.Name{Dataset: identifier(word), Object: identifier(at(i + 2))})
		case at(i-1) == ":", at(i+1) == ")" && strings.EqualFold(at(i-1), "as"):
			names = append(names, schema.Name{Dataset: "public", Object: identifier(word)})
		}
	}
	return names
}

// identifier returns the name that a word stands for. The server folds only ASCII letters.
func identifier(word string) string {
	if len(word) > 1 && word[0] == '"' {
		return strings.ReplaceAll(word[1:len(word)-1], `""`, `"`)
	}
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, word)
}

func isNameByte(b byte) bool {
	return b == '_' || b == '$' || b >= 0x80 || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

var (
	quotedWord    = regexp.MustCompile(`^(?:"(?:[^"]|"")*"|'(?:[^']|'')*')`)
	escapeLiteral = regexp.MustCompile(`(?s)^[eE]'(?:[^'\\]|''|\\.)*'`)
	dollarTag     = regexp.MustCompile(`^\$(?:[\pL_][\pL\w]*)?\$`)
)

// splitWords returns the names, quoted texts and single marks of SQL, without its comments and dollar-quoted texts.
func splitWords(sql string) (words []string) {
	for sql != "" {
		length := 1
		switch {
		case sql[0] <= ' ':
			sql = sql[1:]
			continue
		case strings.HasPrefix(sql, "--"):
			_, sql, _ = strings.Cut(sql, "\n")
			continue
		case strings.HasPrefix(sql, "/*"):
			_, sql, _ = strings.Cut(sql[2:], "*/")
			continue
		case sql[0] == '$' && dollarTag.MatchString(sql):
			tag := dollarTag.FindString(sql)
			_, sql, _ = strings.Cut(sql[len(tag):], tag)
			continue
		case sql[0] == '"' || sql[0] == '\'':
			length = max(1, len(quotedWord.FindString(sql)))
		case strings.HasPrefix(sql, "e'") || strings.HasPrefix(sql, "E'"):
			length = max(1, len(escapeLiteral.FindString(sql)))
		case isNameByte(sql[0]):
			for length < len(sql) && isNameByte(sql[length]) {
				length++
			}
		}
		words, sql = append(words, sql[:length]), sql[length:]
	}
	return words
}

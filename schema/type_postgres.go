package schema

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const (
	postgresIdentifier = `(?:"(?:[^"\x00]|"")+"|[\pL_][\pL\pN_$]*)`
	intervalFields     = `(?:year|month|day|hour|minute|second)`
)

var (
	// The pattern admits nothing but a type, which is what lets its result go into DDL.
	postgresTypePattern = regexp.MustCompile(`(?i)^\s*` +
		`(?:(` + postgresIdentifier + `)\s*\.\s*)?` +
		`(double\s+precision|(?:national\s+)?(?:character|char|nchar|bit)(?:\s+varying)?|interval(?:\s+` + intervalFields + `(?:\s+to\s+` + intervalFields + `)?)?|` + postgresIdentifier + `)` +
		`\s*(?:\(\s*(-?\w+(?:\s*,\s*-?\w+)*)\s*\))?` +
		`\s*(?:(with|without)\s+time\s+zone)?` +
		`((?:\s*\[\s*\d*\s*\])*|\s+array(?:\s*\[\s*\d+\s*\])?)\s*$`)
	plainPostgresName = regexp.MustCompile(`^"[a-z_][a-z0-9_]*"$`)

	serialTypes     = map[string]string{"smallserial": "smallint", "serial": "integer", "bigserial": "bigint"}
	postgresAliases = map[string]string{
		"int": "integer", "int4": "integer", "int2": "smallint", "int8": "bigint",
		"serial2": "smallserial", "serial4": "serial", "serial8": "bigserial",
		"float4": "real", "float8": "double precision", "bool": "boolean", "decimal": "numeric", "dec": "numeric",
		"varchar": "character varying", "char varying": "character varying", "nchar varying": "character varying",
		"char": "character", "nchar": "character", "varbit": "bit varying",
	}
	// Types that people bring from BigQuery. PostgreSQL would only refuse them at apply.
	foreignTypes = map[string]string{"int64": "bigint", "float64": "double precision", "string": "text", "bytes": "bytea", "datetime": "timestamp"}
	// Quoted, these name another type or no type at all.
	keywordTypes = map[string]bool{`"char"`: true, `"bit"`: true, `"user"`: true, `"order"`: true, `"group"`: true, `"table"`: true}
)

func parsePostgresType(text string) (Type, error) {
	match := postgresTypePattern.FindStringSubmatch(text)
	if match == nil {
		return Type{}, fmt.Errorf(`%q is not a PostgreSQL type: write the type alone, such as "bigint", "varchar(20)" or "text[]"`, text)
	}
	namespace, name, zone := foldPostgresName(match[1]), foldPostgresName(match[2]), strings.ToLower(match[4])
	parameters := strings.Join(strings.Fields(match[3]), "")
	if instead, ok := foreignTypes[name]; ok && namespace == "" && !strings.HasPrefix(match[2], `"`) && match[2] != name {
		return Type{}, fmt.Errorf("%q is not a PostgreSQL type. Did you mean %q?", match[2], instead)
	}
	if zone != "" && name != "time" && name != "timestamp" {
		return Type{}, fmt.Errorf("%q is not a PostgreSQL type: only time and timestamp have a time zone", text)
	}

	suffix := ""
	if namespace == "" || namespace == "pg_catalog" {
		name, parameters, suffix = canonicalBuiltIn(strings.TrimPrefix(name, "national "), parameters, zone)
	} else if namespace != "public" {
		name = namespace + "." + name
	}
	if parameters != "" {
		name += "(" + parameters + ")"
	}
	if match[5] != "" {
		suffix += "[]" // PostgreSQL ignores the number and the sizes of dimensions
	}
	return Type{Name: name + suffix}, nil
}

func foldPostgresName(name string) string {
	if !strings.HasPrefix(name, `"`) {
		return strings.ToLower(strings.Join(strings.Fields(name), " "))
	}
	if plainPostgresName.MatchString(name) && !keywordTypes[name] {
		return strings.Trim(name, `"`)
	}
	return name
}

// canonicalBuiltIn spells a type as format_type does, filling in the parameters that the server implies.
func canonicalBuiltIn(name, parameters, zone string) (_, _, suffix string) {
	if alias, ok := postgresAliases[name]; ok {
		name = alias
	}
	switch name {
	case "float":
		if bits, err := strconv.Atoi(parameters); err == nil && bits <= 24 {
			return "real", "", ""
		}
		return "double precision", "", ""
	case "numeric":
		if parameters != "" && !strings.Contains(parameters, ",") {
			parameters += ",0"
		}
	case "character", "bit":
		if parameters == "" {
			parameters = "1"
		}
	case "bpchar":
		if parameters != "" {
			name = "character"
		}
	case "timestamptz", "timetz":
		return strings.TrimSuffix(name, "tz"), parameters, " with time zone"
	case "timestamp", "time":
		if zone == "with" {
			return name, parameters, " with time zone"
		}
		return name, parameters, " without time zone"
	}
	return name, parameters, ""
}

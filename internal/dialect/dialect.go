// Package dialect holds pure SQL primitives, one type for each dialect with the same methods. Whatever a user wrote
// reaches SQL through them, so that a name stays a name and text stays text.
package dialect

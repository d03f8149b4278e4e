// Package corpus holds opt-in tests of lineage over public SQL. It does not need Google's analyser.
package corpus

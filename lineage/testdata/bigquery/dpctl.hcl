warehouse {
  dialect = "bigquery"
  name    = "cases"
  project = "my-project"
}
dataset "d" {}

table "d.t" {
  column "id" { type = "INT64" }
  column "a" { type = "INT64" }
  column "b" { type = "STRING" }
}
table "d.u" {
  column "id" { type = "INT64" }
  column "x" { type = "INT64" }
  column "y" { type = "STRING" }
}
table "d.n" {
  column "id" { type = "INT64" }
  column "s" { type = "STRUCT<p STRING, q STRUCT<r INT64>>" }
  column "items" { type = "ARRAY<STRUCT<k STRING, w INT64>>" }
  column "tags" { type = "ARRAY<STRING>" }
  column "j" { type = "JSON" }
}
table "d.when" {
  column "at_time" { type = "TIMESTAMP" }
  column "day" { type = "DATE" }
  column "week" { type = "INT64" }
  partition { by = "day" }
}
table "d.顧客" {
  column "名前" { type = "STRING" }
}
table "d.log_1" {
  column "m" { type = "STRUCT<p STRING>" }
}
table "d.log_2" {
  column "m" { type = "STRUCT<o INT64, p STRING>" }
  column "added" { type = "INT64" }
}
source "d.bare" {}
source "d.noted" {
  column "known" { description = "The one column that is declared" }
}
source "d.theirs" {
  column "z" { type = "INT64" }
}
source "other-project:d.t" {
  column "far" { type = "INT64" }
}

warehouse {
  dialect = "bigquery"
  name    = "nested"
  project = "acme-dev"
}
table "raw.users" {
  column "id" { type = "INT64" }
  column "profile" { type = "STRUCT<phone STRING, address STRUCT<city STRING, zip STRING>>" }
  column "tags" { type = "ARRAY<STRUCT<name STRING, weight INT64>>" }
}
source "raw.opaque" {}
view "mart.whole" { sql = "SELECT * FROM raw.users WHERE profile.address.zip IS NOT NULL" }
view "mart.parts" { sql = "SELECT profile.address, STRUCT(id, STRUCT(profile.phone) AS inner_part) AS made, t.name FROM mart.whole, UNNEST(tags) AS t" }
view "mart.flat" { sql = "SELECT TO_JSON_STRING(made) AS text, address.city, made.inner_part.phone FROM mart.parts" }
view "mart.unsure" { sql = "SELECT f.city, o.payload.x, n.note FROM mart.flat AS f, raw.opaque AS o, other.notes AS n" }
view "mart.after" { sql = "SELECT * FROM mart.unsure" }
table "mart.history" { sql = "SELECT id FROM raw.users UNION ALL SELECT id FROM mart.history" }
dashboard "whole" { reads = ["mart.flat", "mart.after"] }
dashboard "field" { reads = ["mart.parts.address.city"] }

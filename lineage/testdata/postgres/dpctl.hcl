warehouse {
  dialect = "postgres"
  name    = "cases"
}
dataset "d" {}
dataset "e" {}
dataset "public" {}

table "d.t" {
  column "id" { type = "integer" }
  column "a" { type = "integer" }
  column "b" { type = "varchar(9)" }
}
table "d.u" {
  column "id" { type = "integer" }
  column "x" { type = "integer" }
  column "y" { type = "text" }
}
table "d.n" {
  column "id" { type = "integer" }
  column "j" { type = "jsonb" }
  column "tags" { type = "text[]" }
  column "doc" { type = "xml" }
  column "ts" { type = "timestamptz" }
  column "pair" { type = "d.pair" }
}
table "d.顧客" {
  column "名前" { type = "text" }
  column "Mixed \"Case\"" { type = "text" }
}
table "e.t" {
  column "a" { type = "integer" }
}
table "public.plain" {
  column "p" { type = "integer" }
}
source "d.bare" {}

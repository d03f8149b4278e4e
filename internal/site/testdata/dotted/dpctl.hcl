warehouse {
  dialect = "postgres"
  name    = "dotted"
}
dataset "d" {}

table "d.flat" {
  column "home.city" { type = "text" }
  column "home" { type = "text" }
}
view "d.both" { sql = "SELECT \"home.city\", home FROM d.flat" }
view "d.joined" { sql = "SELECT home AS \"all.of\", home AS all, \"home.city\" AS city FROM d.both" }

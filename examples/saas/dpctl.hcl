# The warehouse of Acme, which sells seats in a project-planning app.
#
#   app      tables that the product writes
#   stripe   Fivetran's copy of the billing system
#   staging  one clean view of each input
#   mart     what dashboards read

variable "project" {
  default = "acme-dev"
}

locals {
  product = ["product-data@acme.test"]
  finance = ["finance-data@acme.test"]
}

warehouse {
  dialect          = "bigquery"
  name             = "saas"
  project          = var.project
  aliases          = ["acme-prod"]
  location         = "US"
  max_bytes_billed = "100GB"
  repository       = "https://git.acme.test/data/warehouse"
}

usage {
  bytes_per_day = "2TB"
  ignore        = ["catalog-crawler@*", "scratch.tmp_*"]
}

dataset "app" {
  description = "Tables that the product writes"
  labels      = { layer = "raw" }
}

dataset "staging" {
  description = "One clean view of each input, with no personal data"
  labels      = { layer = "staging" }
}

dataset "mart" {
  description = "What dashboards read"
  labels      = { layer = "mart" }
}

dataset "scratch" {
  description        = "For experiments. Everything here is deleted after a week."
  default_expiration = "7d"
}

allow "default-expiration:scratch:7d" {
  reason = "Nothing in scratch is meant to last"
}

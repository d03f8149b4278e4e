warehouse {
  dialect    = "postgres"
  name       = "shop"
  repository = "https://github.com/acme/shop-warehouse"
}

locals {
  data_team = ["data@shop.example"]
  finance   = ["finance@shop.example"]
}

dataset "raw" {
  description = "What the shop's application loads every night"
}

dataset "mart" {
  description = "Views for dashboards and analysts"
}

view "mart.sales" {
  description = "Paid orders, with their product and their customer's country"
  owners      = local.data_team
  sql         = file("views/sales.sql")
}

view "mart.revenue_by_category" {
  description = "Revenue for each category of product"
  owners      = local.finance
  sql         = file("views/revenue_by_category.sql")

  column "revenue" { description = "In euros, without refunded orders" }
}

view "mart.customer_value" {
  description = "What each customer has spent, and when they last looked at the shop"
  owners      = local.data_team
  sql         = file("views/customer_value.sql")
}

dashboard "revenue" {
  url    = "https://dashboards.shop.example/revenue"
  owners = local.finance
  reads  = ["mart.revenue_by_category"]
}

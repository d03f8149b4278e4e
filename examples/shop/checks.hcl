check "customers" {
  on       = "raw.customers"
  unique   = [["email"]]
  not_null = ["email", "country"]
}

check "orders" {
  on      = "raw.orders"
  between = { amount = [0, 10000] }
  one_of  = { status = ["paid", "refunded"] }
  references = {
    customer_id = "raw.customers.id"
    product_id  = "raw.products.id"
  }
}

check "orders_arrive" {
  description = "The nightly load has run"
  severity    = "warning"
  on          = "raw.orders"
  fresh       = { column = "ordered_at", within = "26h" }
}

check "revenue_adds_up" {
  description = "Every paid order is counted in exactly one category"
  owners      = local.finance
  sql         = <<-SQL
    SELECT (SELECT coalesce(sum(revenue), 0) FROM mart.revenue_by_category)
         - (SELECT coalesce(sum(amount), 0) FROM raw.orders WHERE status = 'paid') AS difference
  SQL
  expect      = [{ difference = 0 }]
}

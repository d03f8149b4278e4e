view "mart.daily_activity" {
  description  = "Events by day and account. A retried event counts twice, so use it for trends and never for billing."
  owners       = local.product
  sql          = file("daily_activity.sql")
  materialized = true
}

view "mart.feature_adoption" {
  description = "How many accounts and users touched each feature, by week"
  owners      = local.product
  sql         = file("feature_adoption.sql")

  column "week" { description = "The Monday that starts it" }
}

view "mart.monthly_revenue" {
  description = "Cash collected, by month, plan and sign-up channel"
  owners      = local.finance
  sql         = file("monthly_revenue.sql")

  column "revenue_usd" { description = "By the month in which the billing period starts" }
}

view "mart.account_health" {
  description = "One row a paying account, with the signs that it may leave"
  owners      = concat(local.product, local.finance)
  sql         = file("account_health.sql")

  column "health" { description = "dormant: no activity for 28 days. underused: under half of the seats are taken." }
}

dashboard "revenue" {
  description = "Read out at the monthly business review"
  owners      = local.finance
  url         = "https://bi.acme.test/revenue"
  reads       = ["mart.monthly_revenue"]
}

dashboard "customer_success" {
  description = "Whom to call this week"
  owners      = ["success@acme.test"]
  url         = "https://bi.acme.test/customer-success"
  reads       = ["mart.account_health", "mart.feature_adoption.feature", "mart.feature_adoption.week", "mart.feature_adoption.accounts"]
}

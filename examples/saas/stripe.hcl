# Fivetran creates and fills these. Only the columns that the views read are listed.

source "stripe.subscription" {
  description = "One row a subscription, in its current state"
  owners      = local.finance

  column "id" { type = "STRING" }
  column "customer_id" { type = "STRING" }
  column "status" { type = "STRING" }
  column "plan_id" { type = "STRING" }
  column "quantity" { type = "INT64" }
  column "created" { type = "TIMESTAMP" }
  column "canceled_at" { type = "TIMESTAMP" }
  column "_fivetran_deleted" { type = "BOOL" }
  column "_fivetran_synced" { type = "TIMESTAMP" }
}

source "stripe.invoice" {
  description = "One row an invoice, in US cents"
  owners      = local.finance

  column "id" { type = "STRING" }
  column "subscription_id" { type = "STRING" }
  column "status" { type = "STRING" }
  column "amount_paid" { type = "INT64" }
  column "period_start" { type = "TIMESTAMP" }
  column "_fivetran_deleted" { type = "BOOL" }
  column "_fivetran_synced" { type = "TIMESTAMP" }
}

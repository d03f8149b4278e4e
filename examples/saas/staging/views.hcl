view "staging.accounts" {
  description = "Customer accounts, without Acme's own"
  owners      = local.product
  sql         = file("accounts.sql")
}

view "staging.events" {
  description = "Product events, once each and without the client's address"
  owners      = local.product
  sql         = file("events.sql")

  column "feature" { description = "The part of the product, where the event names one" }
}

view "staging.subscriptions" {
  description = "Subscriptions, with the account that each belongs to"
  owners      = local.finance
  sql         = file("subscriptions.sql")

  column "is_paying" { description = "Past-due subscriptions count until Stripe cancels them" }
}

view "staging.invoices" {
  description = "Paid invoices"
  owners      = local.finance
  sql         = file("invoices.sql")

  column "amount_usd" { description = "In dollars, tax included" }
}

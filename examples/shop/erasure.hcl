subject "customer" {
  key "email" { normalize = ["trim", "lower"] }
  key "customer_id" {}
}

# A request gives an address, and the account's row gives the id by which the other tables know the customer.
erasure "raw.customers" {
  subject = "customer"
  match   = { email = "email" }
  yields  = { customer_id = "id" }
  delete  = true
}

# A request may give the id alone.
erasure "raw.customers" {
  subject = "customer"
  match   = { customer_id = "id" }
  delete  = true
}

erasure "raw.page_views" {
  subject = "customer"
  match   = { customer_id = "customer_id" }
  delete  = true
}

# The books need the order, and not who placed it.
erasure "raw.orders" {
  subject = "customer"
  match   = { customer_id = "customer_id" }
  mask    = { customer_id = null, ship_to = null }
}

lint {
  waive "pii-retention" "raw.customers" { reason = "an account lasts until its owner closes it" }
  waive "pii-retention" "raw.orders" { reason = "returns and warranties need the address for as long as the account lasts" }
}

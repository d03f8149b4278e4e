subject "user" {
  key "email" { normalize = ["trim", "lower"] }
  key "user_id" {}
}

erasure "app.users" {
  subject = "user"
  match   = { email = "email" }
  yields  = { user_id = "user_id" }
  delete  = true
}

# A request may give the id alone.
erasure "app.users" {
  subject = "user"
  match   = { user_id = "user_id" }
  delete  = true
}

# The account's activity still counts, with nothing left to say whose it was.
erasure "app.events" {
  subject = "user"
  match   = { user_id = "user_id" }
  mask    = { user_id = null, "client.ip" = null }
}

lint {
  waive "pii-retention" "app.users" { reason = "a seat lasts as long as the customer's contract" }
}

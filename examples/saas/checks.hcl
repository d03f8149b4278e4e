check "users" {
  on         = "app.users"
  unique     = [["user_id"], ["account_id", "email"]] # BigQuery does not enforce a primary key
  not_null   = ["email"]
  one_of     = { "profile.role" = ["owner", "editor", "viewer"] }
  references = { account_id = "app.accounts.account_id" }
}

check "recent_events" {
  on       = "app.events"
  where    = "occurred_at >= TIMESTAMP_SUB(CURRENT_TIMESTAMP(), INTERVAL 2 DAY)" # reads three partitions
  not_null = ["name"]
  fresh    = { column = "received_at", within = "2h" }
}

check "accounts_have_owners" {
  description = "Someone can pay for every account that has seats"
  severity    = "warning"
  sql         = <<-SQL
    SELECT account_id, COUNT(*) AS seats
    FROM app.users
    WHERE deactivated_at IS NULL
    GROUP BY account_id
    HAVING COUNTIF(profile.role = 'owner') = 0
  SQL
}

table "app.accounts" {
  description = "One row a customer company"
  owners      = local.product
  primary_key = ["account_id"]

  column "account_id" {
    type     = "INT64"
    required = true
  }
  column "name" {
    type        = "STRING"
    description = "Company name, as typed at sign-up"
  }
  column "stripe_customer_id" {
    type        = "STRING"
    description = "NULL until the account first opens the billing page"
  }
  column "signup" {
    type        = "STRUCT<channel STRING, campaign STRING, country STRING>"
    description = "Where the account came from"
  }
  column "signup.country" {
    description = "ISO 3166-1 alpha-2"
  }
  column "is_internal" {
    type        = "BOOL"
    default     = "FALSE"
    description = "Acme's own test and demo accounts"
  }
  column "created_at" {
    type     = "TIMESTAMP"
    required = true
  }
}

table "app.users" {
  description = "One row a seat"
  owners      = local.product
  primary_key = ["user_id"]
  cluster     = ["account_id"]
  labels      = { contains = "pii" }

  column "user_id" {
    type     = "INT64"
    required = true
  }
  column "account_id" {
    type     = "INT64"
    required = true
  }
  column "email" {
    type        = "STRING"
    description = "Sign-in address"
    pii         = true
  }
  column "profile" {
    type = "STRUCT<full_name STRING, role STRING, locale STRING>"
  }
  column "profile.full_name" {
    pii = true
  }
  column "profile.role" {
    description = "owner, editor or viewer"
  }
  column "created_at" {
    type     = "TIMESTAMP"
    required = true
  }
  column "deactivated_at" {
    type        = "TIMESTAMP"
    description = "When the seat was given up"
  }
}

table "app.events" {
  description = "One row an action in the product. Clients retry, so an event can arrive twice."
  owners      = local.product
  cluster     = ["account_id", "name"]
  labels      = { contains = "pii" }

  partition {
    column = "occurred_at"
    by     = "day"
  }

  column "event_id" {
    type     = "STRING"
    required = true
  }
  column "occurred_at" {
    type        = "TIMESTAMP"
    required    = true
    description = "By the client's clock"
  }
  column "received_at" {
    type    = "TIMESTAMP"
    default = "CURRENT_TIMESTAMP()"
  }
  column "account_id" {
    type = "INT64"
  }
  column "user_id" {
    type = "INT64"
  }
  column "name" {
    type        = "STRING"
    description = "An object and a verb, such as board_created"
  }
  column "client" {
    type = "STRUCT<platform STRING, version STRING, ip STRING>"
  }
  column "client.ip" {
    pii = true
  }
  column "properties" {
    type        = "ARRAY<STRUCT<key STRING, value STRING>>"
    description = "Depends on the event. The key feature names the part of the product."
  }
}

# A year and a month, so that any month can be compared with the one a year before.
retention "app.events" {
  column = "occurred_at"
  keep   = "400d"
}

allow "retention:app.events:occurred_at:400d" {
  reason = "The privacy notice promises that activity is kept for no longer"
}

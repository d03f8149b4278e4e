table "raw.customers" {
  description = "One row an account"
  owners      = local.data_team
  primary_key = ["id"]

  column "id" {
    type     = "bigint"
    required = true
  }
  column "email" {
    type        = "text"
    description = "The sign-in address"
    pii         = true
  }
  column "name" {
    type = "text"
    pii  = true
  }
  column "country" {
    type        = "char(2)"
    description = "An ISO 3166 code"
  }
  column "signed_up_at" {
    type    = "timestamptz"
    default = "now()"
  }
}

table "raw.products" {
  description = "One row an article on sale"
  owners      = local.data_team
  primary_key = ["id"]

  column "id" {
    type     = "bigint"
    required = true
  }
  column "title" { type = "text" }
  column "category" { type = "text" }
}

table "raw.orders" {
  description = "One row an order, of one product"
  owners      = local.data_team
  primary_key = ["id"]
  cluster     = ["customer_id"]

  column "id" {
    type     = "bigint"
    required = true
  }
  column "customer_id" { type = "bigint" }
  column "product_id" { type = "bigint" }
  column "status" {
    type        = "text"
    default     = "'paid'"
    description = "paid or refunded"
  }
  column "amount" {
    type        = "numeric(10,2)"
    description = "In euros, with tax"
  }
  column "ship_to" {
    type = "text"
    pii  = true
  }
  column "ordered_at" { type = "timestamptz" }
}

table "raw.page_views" {
  description = "One row a page that a signed-in customer opened"
  owners      = local.data_team

  partition {
    column = "viewed_at"
    by     = "month"
  }

  column "customer_id" { type = "bigint" }
  column "path" { type = "text" }
  column "viewed_at" {
    type     = "timestamptz"
    required = true
  }
}

retention "raw.page_views" {
  column = "viewed_at"
  keep   = "400d"
}

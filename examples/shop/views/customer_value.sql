WITH spent AS (
  SELECT customer_id, sum(amount) AS lifetime_value
  FROM mart.sales
  GROUP BY customer_id
), seen AS (
  SELECT customer_id, max(viewed_at) AS last_seen_at
  FROM raw.page_views
  GROUP BY customer_id
)
SELECT c.id AS customer_id, c.email, coalesce(spent.lifetime_value, 0) AS lifetime_value, seen.last_seen_at
FROM raw.customers AS c
LEFT JOIN spent ON spent.customer_id = c.id
LEFT JOIN seen ON seen.customer_id = c.id

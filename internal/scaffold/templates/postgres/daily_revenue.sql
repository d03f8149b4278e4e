SELECT
  (ordered_at AT TIME ZONE 'UTC')::date AS day,
  count(*) AS orders,
  sum(amount) AS revenue
FROM starter.orders
GROUP BY 1

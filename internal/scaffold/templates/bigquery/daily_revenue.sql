SELECT
  DATE(ordered_at) AS day,
  COUNT(*) AS orders,
  SUM(amount) AS revenue
FROM starter.orders
GROUP BY 1

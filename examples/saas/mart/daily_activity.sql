SELECT
  DATE(occurred_at) AS day,
  account_id,
  COUNT(*) AS events
FROM app.events
GROUP BY day, account_id

SELECT
  DATE_TRUNC(DATE(e.occurred_at), ISOWEEK) AS week,
  e.feature,
  COUNT(DISTINCT account_id) AS accounts,
  COUNT(DISTINCT e.user_id) AS users
FROM staging.events AS e
JOIN staging.accounts USING (account_id)
WHERE e.feature IS NOT NULL
GROUP BY week, e.feature

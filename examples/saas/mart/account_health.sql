WITH bought AS (
  SELECT account_id, SUM(seats_bought) AS seats_bought
  FROM staging.subscriptions
  WHERE is_paying
  GROUP BY account_id
),

taken AS (
  SELECT account_id, COUNT(*) AS seats_taken
  FROM app.users
  WHERE deactivated_at IS NULL
  GROUP BY account_id
),

recent AS (
  SELECT account_id, COUNT(*) AS active_days
  FROM mart.daily_activity
  WHERE day > DATE_SUB(CURRENT_DATE(), INTERVAL 28 DAY)
  GROUP BY account_id
)

SELECT
  account_id,
  a.account_name,
  bought.seats_bought,
  COALESCE(taken.seats_taken, 0) AS seats_taken,
  COALESCE(recent.active_days, 0) AS active_days,
  CASE
    WHEN recent.active_days IS NULL THEN 'dormant'
    WHEN COALESCE(taken.seats_taken, 0) < bought.seats_bought / 2 THEN 'underused'
    ELSE 'healthy'
  END AS health
FROM staging.accounts AS a
JOIN bought USING (account_id)
LEFT JOIN taken USING (account_id)
LEFT JOIN recent USING (account_id)

SELECT
  i.month,
  s.plan_id,
  a.channel,
  COUNT(DISTINCT account_id) AS paying_accounts,
  SUM(i.amount_usd) AS revenue_usd
FROM staging.invoices AS i
JOIN staging.subscriptions AS s USING (subscription_id)
JOIN staging.accounts AS a USING (account_id)
GROUP BY i.month, s.plan_id, a.channel

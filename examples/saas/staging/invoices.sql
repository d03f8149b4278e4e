SELECT
  id AS invoice_id,
  subscription_id,
  DATE_TRUNC(DATE(period_start), MONTH) AS month,
  CAST(amount_paid AS NUMERIC) / 100 AS amount_usd
FROM stripe.invoice
WHERE status = 'paid' AND _fivetran_deleted IS NOT TRUE

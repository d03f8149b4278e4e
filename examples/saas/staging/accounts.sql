SELECT
  account_id,
  name AS account_name,
  stripe_customer_id,
  COALESCE(signup.channel, 'direct') AS channel,
  signup.country,
  DATE(created_at) AS signed_up_on
FROM app.accounts
WHERE is_internal IS NOT TRUE

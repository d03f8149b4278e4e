SELECT
  s.id AS subscription_id,
  a.account_id,
  s.plan_id,
  s.quantity AS seats_bought,
  s.status IN ('active', 'past_due') AS is_paying,
  DATE(s.created) AS started_on,
  DATE(s.canceled_at) AS canceled_on
FROM stripe.subscription AS s
JOIN staging.accounts AS a ON a.stripe_customer_id = s.customer_id
WHERE s._fivetran_deleted IS NOT TRUE

SELECT
  event_id,
  occurred_at,
  account_id,
  user_id,
  name AS event_name,
  client.platform,
  (SELECT MAX(p.value) FROM UNNEST(properties) AS p WHERE p.key = 'feature') AS feature
FROM `acme-prod.app.events`
-- With occurred_at in the window, a reader's filter on it still prunes partitions.
QUALIFY ROW_NUMBER() OVER (PARTITION BY event_id, occurred_at ORDER BY received_at) = 1

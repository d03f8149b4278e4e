-- Made-up rows that stand in for the application's nightly load. Running this again gives the same rows.
BEGIN;
TRUNCATE raw.customers, raw.products, raw.orders, raw.page_views;

INSERT INTO raw.products (id, title, category) VALUES
  (1, 'Kettle', 'kitchen'), (2, 'Teapot', 'kitchen'), (3, 'Desk lamp', 'office'),
  (4, 'Notebook', 'office'), (5, 'Trowel', 'garden');

INSERT INTO raw.customers (id, email, name, country, signed_up_at)
SELECT n, 'customer' || n || '@example.com', 'Customer ' || n, (ARRAY['DE', 'FR', 'JP', 'US'])[1 + n % 4], now() - n * interval '1 day'
FROM generate_series(1, 200) AS n;

INSERT INTO raw.orders (id, customer_id, product_id, status, amount, ship_to, ordered_at)
SELECT n, 1 + n * 7 % 200, 1 + n % 7 % 5, CASE WHEN n % 25 = 0 THEN 'refunded' ELSE 'paid' END,
  5 + n * 13 % 90, n % 90 + 1 || ' Example Street', now() - n * interval '1 hour'
FROM generate_series(1, 1000) AS n;

INSERT INTO raw.page_views (customer_id, path, viewed_at)
SELECT 1 + n * 11 % 200, '/products/' || 1 + n % 5, now() - n * interval '3 hours'
FROM generate_series(1, 4000) AS n;
COMMIT;

SELECT o.id AS order_id, o.customer_id, c.country, p.category, o.amount, o.ordered_at
FROM raw.orders AS o
JOIN raw.products AS p ON p.id = o.product_id
LEFT JOIN raw.customers AS c ON c.id = o.customer_id
WHERE o.status = 'paid'

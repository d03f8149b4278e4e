SELECT category, count(*) AS orders, count(DISTINCT customer_id) AS buyers, sum(amount) AS revenue
FROM mart.sales
GROUP BY category

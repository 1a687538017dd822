create table mart.churn_features as
select c.id, c.country, max(o.placed_on) as last_order_on
from raw.customers c
join raw.orders o on o.customer_id = c.id
group by c.id, c.country;

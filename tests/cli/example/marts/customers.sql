create table mart.customers as
select c.id, c.email, sum(o.amount) as lifetime_value
from raw.customers c
left join mart.orders o on o.customer_id = c.id
group by c.id, c.email;

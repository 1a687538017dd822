create table mart.daily_revenue as
select placed_on, sum(amount) as revenue
from stg.orders
group by placed_on;

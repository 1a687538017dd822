create view mart.best_days as
select placed_on, revenue
from mart.daily_revenue
order by revenue desc
limit 10;

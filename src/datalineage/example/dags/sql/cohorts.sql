drop table if exists reports.cohorts;

create table reports.cohorts as
with firsts as (
    select customer_id, min(order_date) as first_order from analytics.fct_orders group by 1
)
select date_trunc('{{ params.grain }}', first_order) as cohort, count(*) as customers
from firsts
group by 1;

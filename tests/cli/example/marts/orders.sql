create table mart.orders as
select
    id as order_id,
    customer_id,
    amount,
    placed_on
from stg.orders;

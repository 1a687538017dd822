select
    cast(ordered_at as date) as day,
    region,
    sum(order_total) as revenue
from {{ source('raw', 'orders') }}
where status = 'paid'
group by 1, 2

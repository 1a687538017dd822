-- If raw.orders loses customer_id, this still runs: the name falls back to the outer table.
create table mart.blocked_buyers as
select reason
from raw.blocklist
where customer_id in (select customer_id from raw.orders);

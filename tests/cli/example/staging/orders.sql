create view stg.orders as
select *
from raw.orders
where status <> 'test';

create table raw.customers (id int, email text, country text);
create table raw.orders (id int, customer_id int, status text, amount numeric, coupon text, placed_on date);
create table raw.blocklist (customer_id int, reason text);
create table ops.export_fields (field text);

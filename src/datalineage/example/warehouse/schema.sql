create schema raw;
create schema ml;
create schema reports;

create table raw.customers (id int primary key, email text, country text, signed_up_on date);

create table raw.orders (
    order_id int primary key,
    customer_id int,
    region text,
    status text,
    order_total numeric(10, 2),
    coupon text,
    ordered_at timestamp
);

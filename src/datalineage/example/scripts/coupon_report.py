import pandas as pd
from sqlalchemy import create_engine

warehouse = create_engine("postgresql+psycopg:///shop")

orders = pd.read_sql("select * from raw.orders", warehouse)
redeemed = orders[orders["coupon"].notna()]
print(redeemed.groupby("coupon")["order_id"].count())

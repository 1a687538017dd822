import psycopg

from datalineage import track


@track(reads={"analytics.dim_customers": ["email", "lifetime_value"]}, owner="growth")
def sync_crm():
    with psycopg.connect(dbname="shop") as warehouse:
        for email, value in warehouse.execute("select email, lifetime_value from analytics.dim_customers"):
            print(email, value)  # A real one would call the CRM's API.


if __name__ == "__main__":
    sync_crm()

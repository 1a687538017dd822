import pytest
from hypothesis import HealthCheck, settings
from projects import Dbt, Project

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def orders(project):
    project.write(
        "schema.sql", "create table raw.orders (id int, customer_id int, status text, amount int, note text);"
    )
    return project


@pytest.fixture
def dbt(tmp_path):
    shop = Dbt(tmp_path)
    shop.source("orders", "id integer, customer_id integer, status text, amount integer, note text")
    return shop

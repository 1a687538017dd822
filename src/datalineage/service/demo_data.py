"""The example shop's customers and orders. They are the same each time, up to the day on which they end."""

import csv
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time, timedelta
from pathlib import Path
from random import Random

_DAYS = 90
_CUSTOMERS = 400
_REGIONS = {"US": "amer", "CA": "amer", "DE": "emea", "GB": "emea", "JP": "apac", "AU": "apac"}


def write_data(folder: Path, last_day: date) -> None:
    random, first_day = Random(7), last_day - timedelta(days=_DAYS - 1)
    countries = {number: random.choice(list(_REGIONS)) for number in range(1, _CUSTOMERS + 1)}
    customers = (
        (number, f"customer{number}@example.com", country, first_day - timedelta(days=random.randrange(400)))
        for number, country in countries.items()
    )
    folder.mkdir()
    _write(folder / "customers.csv", "id email country signed_up_on", customers)
    header = "order_id customer_id region status order_total coupon ordered_at"
    orders = enumerate(_orders(random, first_day, countries), 1)
    _write(folder / "orders.csv", header, ((number, *order) for number, order in orders))


def _orders(random: Random, first_day: date, countries: dict[int, str]) -> Iterator[tuple[object, ...]]:
    # Some customers leave, which gives the churn model something to learn.
    leaves_on = {number: random.randrange(_DAYS * 4) for number in countries}
    for day in range(_DAYS):
        active = [number for number in countries if leaves_on[number] > day]
        midnight = datetime.combine(first_day + timedelta(days=day), time())
        for second in sorted(random.sample(range(86_400), random.randint(55, 70))):
            customer = random.choice(active)
            yield (
                customer,
                _REGIONS[countries[customer]],
                random.choices(("paid", "refunded", "cancelled"), (90, 6, 4))[0],
                f"{random.lognormvariate(3.8, 0.5):.2f}",
                random.choices((None, "WELCOME", "SPRING"), (80, 12, 8))[0],
                midnight + timedelta(seconds=second),
            )


def _write(file: Path, header: str, rows: Iterable[Iterable[object]]) -> None:
    with file.open("w", newline="") as out:
        csv.writer(out, lineterminator="\n").writerows([header.split(), *rows])

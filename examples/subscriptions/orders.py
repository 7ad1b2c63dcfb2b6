"""The example's own order system, standing in for a shop's real one.

Each entry point takes the slots' values and an idempotency key. It returns the values that `done` speaks, or an
`error` when it has changed nothing. A real one would also check that the order is the caller's.
"""

import json
import sqlite3
from collections.abc import Callable
from contextlib import closing
from typing import Any

from onrecord.store.folder import data_home

Values = dict[str, Any]

TABLES = """
    CREATE TABLE IF NOT EXISTS orders (number TEXT PRIMARY KEY, status TEXT, refundable_cents INTEGER);
    CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, result TEXT);
    INSERT OR IGNORE INTO orders VALUES
        ('48213', 'placed', 8900), ('48214', 'placed', 14900), ('07731', 'placed', 8900),
        ('51877', 'shipped', 8900), ('51902', 'shipped', 24900);
"""


def cancel(values: Values, key: str) -> Values:
    def change(shop: sqlite3.Connection) -> Values:
        query = "UPDATE orders SET status = 'cancelled', refundable_cents = 0 WHERE number = ? AND status = 'placed'"
        if shop.execute(query, [values["order_number"]]).rowcount:
            return {"order_number": values["order_number"]}
        return {"error": "no such order is waiting to be shipped"}

    return _once(key, change)


def refund(values: Values, key: str) -> Values:
    def change(shop: sqlite3.Connection) -> Values:
        cents = round(float(values["amount"]) * 100)
        query = """UPDATE orders SET refundable_cents = refundable_cents - :cents
                   WHERE number = :number AND :cents BETWEEN 1 AND refundable_cents"""
        if shop.execute(query, {"cents": cents, "number": values["order_number"]}).rowcount:
            return {"order_number": values["order_number"], "amount": cents / 100}
        return {"error": "no such order has that much left to refund"}

    return _once(key, change)


def _once(key: str, change: Callable[[sqlite3.Connection], Values]) -> Values:
    """A key that comes again gets its first answer again, and changes nothing."""
    data_home().mkdir(mode=0o700, parents=True, exist_ok=True)
    with closing(sqlite3.connect(data_home() / "example-orders.sqlite")) as shop, shop:
        shop.executescript(f"BEGIN IMMEDIATE; {TABLES}")
        if known := shop.execute("SELECT result FROM answers WHERE key = ?", [key]).fetchone():
            return dict(json.loads(known[0]))
        result = change(shop)
        shop.execute("INSERT INTO answers VALUES (?, ?)", [key, json.dumps(result)])
        return result

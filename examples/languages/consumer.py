"""A consumer that still has the first version, and drops the fields that it does not know."""

import sys
from pathlib import Path

import tuplewire

Sale = tuplewire.load(Path(__file__).with_name("v1.tw"))["shop.Sale"]
for sale in tuplewire.read(sys.stdin.buffer, tuplewire.Migrator(Sale, ignore_unknown=True)):
    print(f"Python: {sale.sku} for {sale.price}")

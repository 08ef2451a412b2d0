"""Writes one sale, in the version of a schema file. Its fields are given as NAME=VALUE."""

import sys

import tuplewire

Sale = tuplewire.load(sys.argv[1])["shop.Sale"]
sale = Sale.from_dict(dict(field.split("=") for field in sys.argv[2:]))
sys.stdout.buffer.write(Sale.pack_schema() + sale.pack())

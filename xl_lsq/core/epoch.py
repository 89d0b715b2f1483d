"""The day from which Excel counts its serial dates."""

from datetime import datetime

EPOCH = datetime(1899, 12, 30)

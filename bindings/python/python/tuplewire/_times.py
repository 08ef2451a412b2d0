"""The times that `datetime` and `timedelta` cannot hold."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any, Self, SupportsIndex

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True, slots=True)
class OutOfRange:
    """A date or timestamp outside the years 1 to 9999, or a duration of a billion days or more."""

    type: str
    """The schema's type, such as "date" or "timestamp<ms>"."""
    count: int
    """The number in the blob: days or units since 1970, or the units of a duration."""


def _comparison(base: type, extra: str, compare: Callable[[Any, Any], bool]) -> Any:
    """Returns a method that compares as `base` does, and then by the attribute `extra`."""
    coarse = getattr(base, f"__{compare.__name__}__")

    def method(self: object, other: object) -> Any:
        if isinstance(other, base) and base.__eq__(self, other):  # type: ignore[call-arg]
            return compare(getattr(self, extra), getattr(other, extra, 0))
        return coarse(self, other)

    return method


def _comparisons(base: type, extra: str) -> list[Any]:
    names = ("eq", "ne", "lt", "le", "gt", "ge")
    return [_comparison(base, extra, getattr(operator, name)) for name in names]


def length(span: timedelta) -> int:
    """Returns the nanoseconds of any `timedelta`.

    Subclasses differ. Those with nanoseconds, as pandas has, are right in their attributes, and may
    have dummies in the fields that they inherit. Others, as pendulum has, are right in those fields
    and give the attributes another meaning.
    """
    nanos: int | None = getattr(span, "nanoseconds", None)
    parts = timedelta.__pos__(span) if nanos is None else span
    micros = (int(parts.days) * 86_400 + int(parts.seconds)) * 1_000_000 + int(parts.microseconds)
    return micros * 1000 + int(nanos or 0)


def since_epoch(time: datetime) -> int:
    """Returns the nanoseconds since 1970 of any aware `datetime`."""
    if time.year != datetime.date(time).year:
        # pandas keeps a dummy year in the field that it inherits.
        raise OverflowError(f"year {time.year} is out of range")
    return length(datetime.__sub__(time, EPOCH)) + int(getattr(time, "nanosecond", 0))


class NanoTimedelta(timedelta):
    """A `timedelta` with nanoseconds.

    Comparing, adding, subtracting, negating and multiplying by an integer are exact. Whatever else
    it inherits sees whole microseconds.
    """

    __slots__ = ("_nanoseconds",)
    _nanoseconds: int

    def __new__(cls, *parts: float, nanoseconds: int = 0, **named: float) -> Self:
        micros, nanos = divmod(operator.index(nanoseconds), 1000)
        whole = timedelta(*parts, **named) + timedelta(microseconds=micros)
        self = super().__new__(cls, whole.days, whole.seconds, whole.microseconds)
        self._nanoseconds = nanos
        return self

    @property
    def nanoseconds(self) -> int:
        """The nanoseconds after `microseconds`, from 0 to 999."""
        return self._nanoseconds

    def total_nanoseconds(self) -> int:
        """Returns the whole length."""
        return length(self)

    __eq__, __ne__, __lt__, __le__, __gt__, __ge__ = _comparisons(timedelta, "nanoseconds")
    __hash__ = timedelta.__hash__

    def __bool__(self) -> bool:
        return length(self) != 0

    def __add__(self, other: timedelta) -> NanoTimedelta:
        if not isinstance(other, timedelta):
            return NotImplemented
        return NanoTimedelta(nanoseconds=length(self) + length(other))

    __radd__ = __add__

    def __sub__(self, other: timedelta) -> NanoTimedelta:
        return self + -other if isinstance(other, timedelta) else NotImplemented

    def __rsub__(self, other: timedelta) -> NanoTimedelta:
        return -self + other if isinstance(other, timedelta) else NotImplemented

    def __neg__(self) -> NanoTimedelta:
        return NanoTimedelta(nanoseconds=-length(self))

    def __pos__(self) -> NanoTimedelta:
        return self

    def __abs__(self) -> NanoTimedelta:
        return NanoTimedelta(nanoseconds=abs(length(self)))

    def __mul__(self, factor: float) -> timedelta:
        if isinstance(factor, int):
            return NanoTimedelta(nanoseconds=length(self) * factor)
        return super().__mul__(factor)

    __rmul__ = __mul__

    def __reduce__(self) -> tuple[Any, ...]:
        return *super().__reduce__(), (None, {"_nanoseconds": self._nanoseconds})

    def __repr__(self) -> str:
        return f"NanoTimedelta(nanoseconds={length(self)})"

    def __str__(self) -> str:
        text = super().__str__()
        if not self._nanoseconds:
            return text
        return f"{text}{'' if self.microseconds else '.000000'}{self._nanoseconds:03}"


class NanoDatetime(datetime):
    """A `datetime` with nanoseconds.

    Comparing, adding, subtracting, `astimezone`, `replace` and `isoformat` keep them. Whatever else
    it inherits sees whole microseconds.
    """

    __slots__ = ("_nanosecond",)
    _nanosecond: int

    def __new__(cls, *parts: Any, nanosecond: int = 0, **named: Any) -> Self:
        return super().__new__(cls, *parts, **named)._with(nanosecond)

    def _with(self, nanosecond: int) -> Self:
        if not 0 <= operator.index(nanosecond) <= 999:
            raise ValueError("nanosecond must be in 0..999")
        self._nanosecond = nanosecond
        return self

    @classmethod
    def from_nanoseconds(cls, count: int) -> Self:
        """Returns the time in UTC that lies `count` nanoseconds after 1970, as `time_ns` counts."""
        return cls(1970, 1, 1, tzinfo=UTC) + NanoTimedelta(nanoseconds=count)

    def to_nanoseconds(self) -> int:
        """Returns the nanoseconds since 1970."""
        return since_epoch(self)

    @property
    def nanosecond(self) -> int:
        """The nanoseconds after `microsecond`, from 0 to 999."""
        return self._nanosecond

    __eq__, __ne__, __lt__, __le__, __gt__, __ge__ = _comparisons(datetime, "nanosecond")
    __hash__ = datetime.__hash__

    def __add__(self, span: timedelta) -> Self:
        if not isinstance(span, timedelta):
            return NotImplemented
        micros, nanos = divmod(length(span) + self._nanosecond, 1000)
        return super().__add__(timedelta(microseconds=micros))._with(nanos)

    __radd__ = __add__

    def __sub__(self, other: Any) -> Any:
        if isinstance(other, timedelta):
            return self + -other
        return _between(other, self) if isinstance(other, datetime) else NotImplemented

    def __rsub__(self, other: datetime) -> NanoTimedelta:
        return _between(self, other) if isinstance(other, datetime) else NotImplemented

    def astimezone(self, tz: tzinfo | None = None) -> Self:
        time = datetime.combine(self.date(), self.timetz()).astimezone(tz)
        return self.combine(time.date(), time.timetz())._with(self._nanosecond)

    def replace(self, *parts: Any, nanosecond: int | None = None, **named: Any) -> Self:
        time = super().replace(*parts, **named)
        return time._with(self._nanosecond if nanosecond is None else nanosecond)

    __replace__ = replace

    def isoformat(self, sep: str = "T", timespec: str = "auto") -> str:
        if timespec != "auto" or not self._nanosecond:
            return super().isoformat(sep, timespec)
        text, end = super().isoformat(sep, "microseconds"), len("0001-01-01T00:00:00.000000")
        return f"{text[:end]}{self._nanosecond:03}{text[end:]}"

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        return *super().__reduce_ex__(protocol), (None, {"_nanosecond": self._nanosecond})

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}, nanosecond={self._nanosecond})"


def _between(start: datetime, end: datetime) -> NanoTimedelta:
    nanos = getattr(end, "nanosecond", 0) - getattr(start, "nanosecond", 0)
    return NanoTimedelta(nanoseconds=length(datetime.__sub__(end, start)) + nanos)

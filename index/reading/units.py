"""A table's unit often stands above it, as "单位：万元". A row is quoted alone, so each row gets it too."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from index.reading.content import Block
from index.reading.tables import row_block

_UNIT = re.compile(
    r"""(?: ^ | [(（] | \s(?=[单金货]) )  # "Business Unit: Finance" gives none
        ((?:金额|货币)?单位|Units?|Currency) \s?[:：]\s? ([^:：;；。.()（）]{1,20}) [)）]?$""",
    re.VERBOSE,
)
_OWN_UNIT = re.compile(r"(?:units?|currency|(?:金额|货币|计量)?单位|币种|货币)$", re.IGNORECASE)


def with_units(blocks: Iterable[Block]) -> Iterator[Block]:
    unit: tuple[str, str] | None = None
    columns: set[str] = set()
    for block in blocks:
        names = {name for name, _ in block.cells}
        if len(names) < 2 and (note := _UNIT.search(block.text)):
            unit, columns = (note[1], note[2]), set()
        elif not names or (columns and len(names) > 1 and len(names & columns) < 2):  # the table has ended
            unit = None
        elif unit and len(names) > 1:
            columns |= names
            if not any(map(_OWN_UNIT.match, names)):
                block = replace(row_block([*block.cells, unit]), page=block.page)
        yield block

"""The query cache alone, on a random graph of sums."""

import random

import pytest

from agents_lsp.workspace.memo import Memo, compared_query, key_of, query

CELLS, SUMS = 6, 80


class Sheet(Memo):
    def __init__(self, values, *, tracked):
        super().__init__(tracked=tracked)
        self.values = values

    def change(self, cell, value):
        self.values[cell] = value
        self._forget([key_of(Sheet.cell, cell)])

    @compared_query
    def cell(self, number):
        return self.values[number]

    @compared_query
    def parity(self, number):
        return self.total(number) % 2

    @query
    def total(self, number):
        """Each reads the first sum, and which other it reads depends on a cell."""
        own = self.cell(number % CELLS)
        if number == 0:
            return own
        return own + self.total(0) + (self.parity if own % 2 else self.total)((own * 7 + 3) % number)


@pytest.mark.parametrize("seed", range(20))
def test_answers_equal_fresh_ones_through_changes_and_evictions(seed):
    chance, values = random.Random(seed), [*range(CELLS)]
    sheet = Sheet(values, tracked=True)
    for _ in range(60):
        sheet.change(chance.randrange(CELLS), chance.randrange(50))
        fresh = Sheet(values, tracked=False)
        for number in chance.sample(range(SUMS), chance.choice((0, 1, 3, SUMS))):
            assert sheet.total(number) == fresh.total(number)
            if chance.random() < 0.1:
                sheet.release_below(key_of(Sheet.total, number))
        if chance.random() < 0.3:
            sheet.drop_unasked()
    sheet.drop_unasked()
    sheet.drop_unasked()
    assert sheet.remembered == 0

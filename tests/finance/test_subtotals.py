from hypothesis import given
from hypothesis import strategies as st

from finance_crew.finance.subtotals import MAX_LINES, find_subtotals

amounts = st.lists(st.integers(10**5, 10**8), min_size=3, max_size=3)


@given(st.lists(st.tuples(amounts, st.sampled_from([1, -1])), min_size=2, max_size=7))
def test_the_parts_found_add_up_to_their_total(terms):
    total = [sum(sign * line[column] for line, sign in terms) for column in range(3)]
    lines = [*(line for line, _ in terms), total]
    # A line above that happens to be a subtotal would hide its own parts.
    found = find_subtotals(lines, named=[len(terms)], never=range(len(terms)))
    parts = found[len(terms)]
    sums = [sum(sign * lines[line][column] for line, sign in parts) for column in range(3)]
    assert all(abs(ours - theirs) <= len(parts) for ours, theirs in zip(sums, total, strict=True))


def test_a_subtotal_takes_the_place_of_its_parts():
    revenue, costs = [[700, 650], [310, 240], [1010, 890]], [[420, 333], [151, 97], [571, 430]]
    found = find_subtotals([*revenue, *costs, [439, 460]])
    assert found == {2: [(0, 1), (1, 1)], 5: [(3, 1), (4, 1)], 6: [(2, 1), (5, -1)]}


def test_a_sum_must_hold_in_every_column():
    assert find_subtotals([[700, 650], [310, 240], [1010, 990]], named=[2]) == {}


def test_rounding_is_allowed_for():
    assert 2 in find_subtotals([[7001, 6502], [3104, 2403], [10106, 8905]])


def test_small_amounts_that_add_up_are_a_total_only_if_it_says_so():
    lines = [[1, 0], [0, 2], [1, 2]]
    assert find_subtotals(lines) == {}
    assert find_subtotals(lines, named=[2]) == {2: [(0, 1), (1, 1)]}


def test_lines_that_cancel_belong_to_their_section():
    lines = [[5008, 0], [-5008, 0], [1696, 310], [-961, -414], [735, -104]]
    assert len(find_subtotals(lines, headed=[0])[4]) == 4


def test_a_total_may_stand_above_its_parts():
    found = find_subtotals([[9100, 8200], [9000, 8050], [100, 150]], never=[2])
    assert found == {0: [(1, 1), (2, 1)]}


def test_a_total_may_take_up_a_line_again():
    income, minority, parent, other = [9100, 8200], [100, 150], [9000, 8050], [-431, 377]
    found = find_subtotals([income, minority, parent, other, [8669, 8577]])
    assert found[4] == [(0, 1), (3, 1)]


def test_lines_past_the_limit_are_not_searched():
    assert find_subtotals([[None]] * MAX_LINES + [[700], [310], [1010]]) == {}

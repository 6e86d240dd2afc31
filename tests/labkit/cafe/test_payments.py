import pytest

from labkit.cafe.payments import Ledger


def test_the_ledger_takes_a_repeated_charge_that_has_no_key():
    ledger = Ledger()
    assert [ledger.charge("customer 7", 450) for _ in range(2)] == [1, 2]
    assert ledger.statement("customer 7") == "customer 7 paid 4.50 + 4.50"
    assert ledger.statement("customer 8") == "customer 8 paid nothing"


def test_a_repeated_key_gets_its_first_receipt_and_takes_nothing():
    ledger = Ledger()
    receipts = [ledger.charge("customer 7", 450, key) for key in ("a", "b", "a")]
    assert receipts == [1, 2, 1]
    assert ledger.paid_by("customer 7") == [450, 450]


def test_a_key_cannot_be_reused_for_a_different_charge():
    ledger = Ledger()
    ledger.charge("customer 7", 450, "a")
    with pytest.raises(ValueError, match="different charge"):
        ledger.charge("customer 7", 500, "a")


@pytest.mark.parametrize("cents", [0, -1, 4.5, "450", True])
def test_the_ledger_refuses_what_is_not_an_amount(cents):
    with pytest.raises(ValueError, match="number of cents"):
        Ledger().charge("customer 7", cents)

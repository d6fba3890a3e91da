import pytest

from support import histories


@pytest.mark.parametrize("seed", range(4))
def test_random_work_on_three_machines_converges(scratch, seed):
    assert histories.run(scratch, seed, steps=25) == []

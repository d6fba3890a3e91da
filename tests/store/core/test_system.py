import signal
import time

import pytest

from compounded.store.core import system


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_time_limit_holds_though_python_drops_what_is_raised_in_a_finalizer():
    class SlowToGo:
        def __del__(self):
            time.sleep(10)

    def work():
        SlowToGo()
        time.sleep(10)

    with pytest.raises(TimeoutError):
        system.within(0.2, work)
    assert signal.getitimer(signal.ITIMER_REAL) == (0, 0)

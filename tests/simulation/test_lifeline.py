import os
import signal
import subprocess
import sys
from contextlib import suppress

import joblib

import boundlab as bl
from tests.simulation.helpers import POOL, nearest

PROGRAM = """
import threading
import boundlab as bl

def endless(X, train, y_train):
    print("fitting", flush=True)
    threading.Event().wait()

bl.simulate(bl.moons(20), endless, m=4, splits=10, jobs=2)
"""


def test_workers_end_when_their_parent_is_killed():
    with subprocess.Popen([sys.executable, "-c", PROGRAM], stdout=subprocess.PIPE, start_new_session=True) as parent:
        try:
            assert parent.stdout.readline().startswith(b"fitting")
            parent.kill()
            parent.communicate(timeout=120)  # the workers share the pipe, so it closes only when they have ended
        finally:
            with suppress(ProcessLookupError):
                os.killpg(parent.pid, signal.SIGTERM)


def test_the_users_own_initializer_still_runs():
    def set_up(value):
        os.environ["SET_UP"] = value

    def learner(X, train, y_train):
        assert os.environ["SET_UP"] == "yes"
        return nearest(X, train, y_train)

    with joblib.parallel_config(backend="loky", initializer=set_up, initargs=("yes",)):
        assert len(bl.simulate(POOL, learner, m=5, splits=4, jobs=2).test_risk) == 4

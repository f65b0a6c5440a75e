import functools
import os
import subprocess
import sys
import threading
import types

import numpy as np
import pytest
import scipy.sparse
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

import boundlab as bl
from boundlab.storage.fingerprint import fingerprint

TEMPLATES = {
    "constant": "def f(x): return x + {}",
    "default": "def f(x, k={}): return k",
    "keyword default": "def f(x, *, k={}): return k",
    "closure": "f = (lambda k: lambda x: k)({})",
    "global": "K = {}\ndef f(x): return [K for _ in x]",
    "helper": "def g(): return f() + {}\ndef f(): return g()",
    "memoized helper": "import functools\n@functools.cache\ndef g(): return {}\ndef f(): return g()",
    "compiled helper": "import numba\n@numba.njit\ndef g(): return {}\ndef f(): return g()",
    "one entry of an array": "import numpy\nW = numpy.zeros(5000)\nW[2500] = {}\ndef f(): return W",
    "table": "import pandas\nT = pandas.DataFrame(dict(a=['x', 'y'], b=[0, {}]))\ndef f(): return T",
    "partial": "import functools\nf = functools.update_wrapper(functools.partial(max, {}), max)",
    "method": "class A:\n def prepare(self): return {}\nclass B(A): pass\nf = B()",
    "attribute": "import dataclasses\n@dataclasses.dataclass\nclass A:\n k: int\nf = A({})",
    "bound method": "class A:\n def go(self): return self.k\na = A()\na.k = {}\nf = a.go",
}


def defined(source):
    namespace = {"__name__": "__main__"}
    exec(source, namespace)
    return namespace["f"]


@pytest.mark.parametrize("edit", TEMPLATES)
def test_an_edit_is_noticed_and_a_comment_is_not(edit):
    old, new = (TEMPLATES[edit].format(value) for value in (1, 2))
    assert fingerprint(defined(old)) == fingerprint(defined(f"# moved down\n\n{old}")) != fingerprint(defined(new))


def test_an_edit_in_the_users_other_module_is_noticed():
    def with_helper(value):
        helpers = types.ModuleType("helpers")
        exec(f"def g(): return {value}", vars(helpers))
        return fingerprint(lambda: helpers.g())

    assert with_helper(1) == with_helper(1) != with_helper(2)


@pytest.mark.parametrize(
    "make",
    [
        lambda k: SVC(C=k),
        lambda k: make_pipeline(FunctionTransformer(lambda X: X * k), SVC()),
        lambda k: bl.RBF(sigma=k),
        lambda k: bl.FiniteClass(np.eye(4, k=k, dtype=int)),
        lambda k: scipy.sparse.csr_array(np.eye(3, k=k)),
        lambda k: np.zeros(4).reshape(k, -1),
        lambda k: functools.partial(print, threading.Lock(), k),
    ],
)
def test_objects_are_known_by_their_content(make):
    assert fingerprint(make(1)) == fingerprint(make(1)) != fingerprint(make(2))


def test_it_is_the_same_in_another_process():
    source = "def f(x, names={'a', 'b', 'c', 'd'}): return x in {'p', 'q', 'r'}"
    script = f"from boundlab.storage.fingerprint import fingerprint\n{source}\nprint(fingerprint(f))"
    other = subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": "7"}, text=True)
    assert other.strip() == fingerprint(defined(source))

"""Stand-ins for PyTorch's tensors, which refuse what the real ones refuse. PyTorch is no dependency."""

from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any

import numpy as np
import scipy.sparse as sp


@dataclass(eq=False)
class Tensor:
    """One that needs gradients, on another device."""

    values: Any
    dtype: str = "torch.float32"
    steps: tuple = ()
    layout = "torch.strided"

    @property
    def shape(self):
        return np.shape(self.values)

    @property
    def ndim(self):
        return len(self.shape)

    def __array__(self, *_, **__):
        raise TypeError("can't convert this tensor to numpy")

    def detach(self):
        return replace(self, steps=(*self.steps, "detach"))

    def cpu(self):
        return replace(self, steps=(*self.steps, "cpu"))

    def float(self):
        return replace(self, dtype="torch.float32")

    def numpy(self):
        assert set(self.steps) == {"detach", "cpu"} and "bfloat16" not in self.dtype and "sparse" not in self.layout
        return np.asarray(self.values)

    def tolist(self):
        return np.asarray(self.values).tolist()


class SparseTensor(Tensor):
    layout = "torch.sparse_csr"

    def to_sparse_coo(self):
        entries = sp.coo_array(self.values)
        indices, values = Tensor(entries.coords, steps=self.steps), Tensor(entries.data, self.dtype, self.steps)
        return SimpleNamespace(coalesce=lambda: SimpleNamespace(indices=lambda: indices, values=lambda: values))

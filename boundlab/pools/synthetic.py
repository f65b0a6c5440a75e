"""Regression pools whose kernel spectrum is known exactly."""

import numpy as np

from boundlab.core import checks
from boundlab.pools.pool import Pool


def synthetic_spectrum(
    n: int = 400, *, decay: str = "polynomial", rate: float = 2.0, noise: float = 0.5, seed: int = 0
) -> Pool:
    r"""Generate a regression pool whose kernel spectrum is known exactly.

    Parameters
    ----------
    n : int, optional
        The number of points, from 2 to 20,000.
    decay : {"polynomial", "exponential"}, optional
        Whether the q-th eigenvalue falls like :math:`q^{-a}` or like :math:`e^{-a q}`.
    rate : float, optional
        The positive number :math:`a` in the decay.
    noise : float, optional
        The standard deviation of the uniform noise on the targets.
    seed : int, optional
        Fixes the targets.

    Returns
    -------
    Pool
        A Gram matrix K and real targets. The eigenvalues of K/n sum to 1.

    Notes
    -----
    The eigenvectors are cosines, so :math:`k(x, x) \leq 2`. The targets are a random function of RKHS norm 1, with
    squared coefficients that fall like 1/q, plus the noise.

    Examples
    --------
    >>> import numpy as np
    >>> import boundlab as bl
    >>> pool = bl.synthetic_spectrum(50, decay="exponential", rate=np.log(2))
    >>> np.linalg.eigvalsh(pool.gram / 50)[::-1][:3].round(6).tolist()
    [0.5, 0.25, 0.125]
    """
    from scipy.fft import idct

    n = checks.count("n", n, least=2)
    checks.fits_densely(n, "A synthetic spectrum", "Pass its eigenvalues to kernel_fixed_point(eigenvalues=...).")
    rate = checks.positive_number("rate", rate)
    noise = checks.nonnegative_number("noise", noise)
    random = np.random.default_rng(checks.count("seed", seed, least=0))
    q = np.arange(1, n + 1)
    polynomial = checks.choice("decay", decay, ("polynomial", "exponential")) == "polynomial"
    eigenvalues = q**-rate if polynomial else np.exp(-rate * (q - 1))
    eigenvalues *= n / eigenvalues.sum()

    K = idct(idct(np.diag(eigenvalues), norm="ortho", axis=0), norm="ortho", axis=1)
    coefficients = random.choice([-1, 1], n) / np.sqrt(q * np.sum(1 / q))
    signal = idct(np.sqrt(eigenvalues) * coefficients, norm="ortho")
    y = signal + noise * np.sqrt(3) * random.uniform(-1, 1, n)
    return Pool(gram=K, y=y, name=f"{decay} spectrum")

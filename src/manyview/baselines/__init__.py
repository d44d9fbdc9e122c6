"""The methods that the MvLNet and JWHMSC articles compare with, on manyview's own parts.

All take the shared options of `AutoCluster`, and by default see the same scaled views. Each docstring gives the
method's objective and its source.

Examples
--------
>>> import manyview as mv
>>> model = mv.baselines.AMGL(10).fit(mv.datasets.digits().take(slice(500)))
>>> model.view_weights_.shape  # as AMGL learned them
(3,)
"""

from manyview.baselines.autoencoders import BimodalAE, CorrAE
from manyview.baselines.correlation import CCA, CFA, DCCA, DCCAE, KCCA
from manyview.baselines.factorisation import BMVC, MvDMF
from manyview.baselines.rank_constrained import GMC, MCGL, SwMC
from manyview.baselines.special_cases import HLRM2VS, TSVDMSC, WTNNM, SpectralNet
from manyview.baselines.spectral import AMGL, AWP, NESE, SMVSC, Spectral, WeightedSpectral
from manyview.baselines.subspace import LMSC, LRR, DiMSC

__all__ = [
    "AMGL", "AWP", "BMVC", "CCA", "CFA", "DCCA", "DCCAE", "GMC", "HLRM2VS", "KCCA", "LMSC", "LRR", "MCGL", "NESE",
    "SMVSC", "TSVDMSC", "WTNNM", "BimodalAE", "CorrAE", "DiMSC", "MvDMF", "Spectral", "SpectralNet", "SwMC",
    "WeightedSpectral",
]  # fmt: skip

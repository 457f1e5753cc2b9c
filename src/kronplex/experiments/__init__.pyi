from .designs import draw as draw
from .layers import Sweep as Sweep
from .layers import sweep as sweep
from .proofreading import Proofreading as Proofreading
from .result import Experiment as Experiment
from .subsampling import subsample as subsample

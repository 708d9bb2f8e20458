from .evolvers.neat.genes import network_from_genome as network_from_genome
from .models.registry import ModelShape as ModelShape
from .models.registry import register_model as register_model
from .networks.network import Network as Network
from .networks.population import Candidates as Candidates
from .networks.population import Population as Population
from .papers.reproduce import reproduce as reproduce
from .presets.neutral import Preset as Preset
from .runs.evolve import evolve as evolve
from .runs.evolve import read_run as read_run
from .runs.evolve import resume as resume
from .runs.evolve import train as train
from .runs.opponents import fresh_opponent as fresh_opponent
from .runs.run import Run as Run
from .runs.spec import RunSpec as RunSpec
from .runs.spec import make_spec as make_spec
from .runs.summary import RunSummary as RunSummary
from .studies.analysis import Analysis as Analysis
from .studies.analyze import analyze as analyze
from .studies.sweep import sweep as sweep
from .studies.sweep_result import SweepResult as SweepResult
from .task import make_task as make_task
from .team import Team as Team
from .team import load as load
from .team import pretrained_names as pretrained_names

__version__: str

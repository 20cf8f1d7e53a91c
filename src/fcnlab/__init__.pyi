from .data import Atlas as Atlas
from .data import Cohort as Cohort
from .data import load_atlas as load_atlas
from .data import load_cohort as load_cohort
from .data import make_cohort as make_cohort
from .evaluation import evaluate as evaluate
from .methods import make_method as make_method

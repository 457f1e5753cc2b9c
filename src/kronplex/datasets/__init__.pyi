from .worm import celegans as celegans
from .worm import celegans_ages as celegans_ages
from .worm import celegans_layers as celegans_layers
from .worm import celegans_types as celegans_types

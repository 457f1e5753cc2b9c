"""The cases that decide whether a commit has regressed, as patterns of their names.

A timed case is mostly one engine's work, so that a slowdown of that engine shows undiluted.
"""

# On drawn graphs and the bundled worm, so that a bare clone runs them all.
BARE = {
    "generator": [
        r"Iterations.time_em\(30000, (uniform, 3, 1|heavy-tailed, 6, 2)\)",
        r"generator_features.Stages",
        r"Fits.(time_default|track_\w+)\(2000, binary\)",
        r"Drawing.time_sample\(10000, uniform\)",
        r"Planted.peakmem_default_fit\(100000\)",
        r"generator_accuracy.Worm",
        r"NoStructure.\w+\(12\)",
    ],
    "cascade": [
        r"cascade.Drawn.(time|track)_\w+\(2000\)",
        r"cascade.Drawn.peakmem_fit\(10000\)",
        r"cascade_stages",
        r"classes.Planted.\w+\(1000, (20 blocks|a hub|three layers|weights alone|8 faint blocks)\)",
        r"classes.Confidence.\w+\(1000, hard: 8 blocks\)",
        r"cascade.(HeldOut|Surrogates).\w+\(worm\)",
        r"links.Annotations.\w+\(worm\)",
        r"classes.NoClasses.\w+\(1000, (power-law degrees|reciprocal)\)",
        r"cascade.Controls",
    ],
    "links": [
        r"links.Drawn.time_(missing|suspect)_edges",
        r"links.Missing.\w+\(worm\)",
        r"links.Controls.track_(auc|lead)",
    ],
    "motifs": [r"links.Drawn.time_motifs", r"links.Controls.track_significant_motifs"],
    "cell types": [
        r"celltypes.Drawn",
        r"celltypes.Found.\w+\((lattice|worm)\)",
        r"celltypes.Predicted.\w+\((lattice|worm)",
        r"across.Drawn",
        r"across.Matched.\w+\(worm\)",
        r"comparing.DrawnTypes",
        r"celltypes.Controls",
        r"across.Controls",
    ],
    "verdict": [
        r"comparing.Drawn.time_verdict",
        r"comparing.Misses.\w+\((noise_and_communities|scaled_weights)\)",
        r"comparing.FalseAlarms.\w+\(of_blocks\)",
    ],
    "multiplex": [
        r"Methods.\w+\(200000, no hub, stacked\)",
        r"Methods.time_\w+\(200000, no hub, em\)",
        r"multiplex_accuracy.Stacked.\w+\(worm\)",
    ],
    "reading": [r"ShortList.time_", r"ShortList.peakmem_\w+\(codex\)"],
    "domains": [r"DistanceDecay"],
    "commands": [r"Imports.time_help", r"commands.Small", r"commands.Demo"],
}

# These need KRONPLEX_DATA.
REAL = {
    "generator": [r"generator_speed.FlyWire.time_one_run"],
    "cascade": [
        r"cascade.Speed.time_fit\(flywire\)",
        r"cascade.HeldOut.\w+\((larva|flywire)\)",
        r"cascade.Surrogates.\w+\(larva\)",
        r"cascade.Proofread.track_error\w*\(larva\)",
        r"links.Annotations.\w+\(celltype\)",
    ],
    "links": [
        r"links.Missing.\w+\(larva\)",
        r"links.Suspect.\w+\(larva, near, rule\)",
    ],
    "cell types": [
        r"celltypes.Predicted.track_error\((uneven 0.02|larva 0.1)\)",
        r"across.Matched.\w+\((larva|ages)\)",
        r"across.Transferred.\w+\(central\)",
        r"comparing.VisualSystem.track_(halved|other|percent_of_pairs)",
    ],
    "multiplex": [r"multiplex_accuracy.Stacked.\w+\((london|usair)\)"],
}


def patterns(with_data):
    parts = [*BARE.values(), *REAL.values()] if with_data else BARE.values()
    return [pattern for part in parts for pattern in part]

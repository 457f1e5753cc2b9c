"""Missing and suspect edges, by a rule that is learnt from edges hidden in the graph itself."""

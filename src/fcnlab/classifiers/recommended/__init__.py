"""Our attempt to beat the tangent baseline: linear models of four views of each scan, added up."""

"""A saved run as the page, tables and figures of a paper."""

from fcnlab.report.outputs import write_report

__all__ = ["write_report"]

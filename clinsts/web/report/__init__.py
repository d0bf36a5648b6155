"""The HTML report of a deduplication run, gathered a bucket at a time in bounded space."""

from clinsts.web.report.data import ReportData
from clinsts.web.report.page import render_report

__all__ = ["ReportData", "render_report"]

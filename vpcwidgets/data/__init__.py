"""Observed and simulated tables, paired row by row."""

from .vpcdata import VPCData

__all__ = ["VPCData"]

"""How the models of earlier formats read text. No new model uses this folder.

Such a model holds its documents as tokens, so it keeps its way of reading even when it trains on.
"""

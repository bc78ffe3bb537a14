"""The three variants of Zhong and Zhang, "Uncertainty-aware INVASE"."""
